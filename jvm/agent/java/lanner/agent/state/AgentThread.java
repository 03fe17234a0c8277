package lanner.agent.state;

/** A thread of the agent's. Whatever it throws stays away from the application's handlers. */
public abstract class AgentThread extends Thread implements Thread.UncaughtExceptionHandler {
    @SuppressWarnings("this-escape")
    protected AgentThread(String name) {
        super(null, null, name, 0, false);
        setDaemon(true);
        setContextClassLoader(null);
    }

    @Override
    public final UncaughtExceptionHandler getUncaughtExceptionHandler() {
        return this;
    }

    @Override
    public final void uncaughtException(Thread thread, Throwable error) {
        try {
            CaughtExceptions.note("running a thread", error);
        } catch (Throwable uncounted) {
            // The VM would print this one.
        }
    }
}
