package lanner.agent;

import java.io.IOException;

/** In place of C2: the thread on which the compiler validates and installs cached code before HotSpot asks for it. */
final class Preloader extends Thread {
    private final CompilerProcess compiler;
    private final Channel channel;

    Preloader(CompilerProcess compiler, Channel channel) {
        super(null, null, "Lanner cache", 0, false);
        this.compiler = compiler;
        this.channel = channel;
        setDaemon(true);
        setContextClassLoader(null);
    }

    @Override
    public void run() {
        if (channel == null) return;
        try {
            Agent.export(Object.class.getModule(), "jdk.internal.loader");
            new Orders().follow(channel);
        } catch (IOException error) {
            // After either failure, the next request starts another process.
            compiler.kill(CompilerProcess.End.DIED);
        } catch (InstantiationException | RuntimeException | Error error) {
            compiler.kill(CompilerProcess.End.ABANDONED);
            Caught.note("preloading cached code", error);
        } finally {
            compiler.release(channel);
        }
    }
}
