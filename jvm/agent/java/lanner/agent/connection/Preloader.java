package lanner.agent.connection;

import java.io.IOException;
import lanner.agent.state.AgentThread;
import lanner.agent.state.CaughtExceptions;
import lanner.agent.wire.Channel;

/** In place of C2, this thread lets the compiler validate and install cached code before HotSpot asks for it. */
final class Preloader extends AgentThread {
    private final CompilerProcess compiler;
    private final Channel channel;

    Preloader(CompilerProcess compiler, Channel channel) {
        super("Lanner cache");
        this.compiler = compiler;
        this.channel = channel;
    }

    @Override
    public void run() {
        if (channel == null) return;
        try {
            new OrderHandler().follow(channel);
        } catch (IOException error) {
            // After either failure, the next request starts another process.
            compiler.killAfter(error);
        } catch (RuntimeException | Error error) {
            compiler.abandon();
            CaughtExceptions.note("preloading cached code", error);
        } finally {
            compiler.release(channel);
        }
    }
}
