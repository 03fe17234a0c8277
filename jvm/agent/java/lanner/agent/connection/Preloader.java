package lanner.agent.connection;

import java.io.IOException;
import lanner.agent.state.AgentState;
import lanner.agent.state.CaughtExceptions;
import lanner.agent.wire.Channel;

/** In place of C2, this thread lets the compiler validate and install cached code before HotSpot asks for it. */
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
            AgentState.export(Object.class.getModule(), "jdk.internal.loader");
            new OrderHandler().follow(channel);
        } catch (IOException error) {
            // After either failure, the next request starts another process.
            compiler.kill(CompilerProcess.End.DIED);
        } catch (RuntimeException | Error error) {
            compiler.kill(CompilerProcess.End.ABANDONED);
            CaughtExceptions.note("preloading cached code", error);
        } finally {
            compiler.release(channel);
        }
    }
}
