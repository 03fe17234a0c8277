package lanner.agent.connection;

/**
 * Kills a compiler process that keeps a thread waiting too long, and cleans up after one that died.
 *
 * <p>It counts its own ticks and reads no clock, so a long collection or a suspended job does not look like a hang.
 */
final class Watchdog extends Thread {
    private static final long TICK_MS = 250;

    private final CompilerProcess compiler;
    private final ProcessHandle process;

    Watchdog(CompilerProcess compiler, Process process) {
        super(null, null, "Lanner watchdog", 0, false);
        this.compiler = compiler;
        this.process = process.toHandle();
        setDaemon(true);
        setContextClassLoader(null);
    }

    @Override
    public void run() {
        while (true) {
            try {
                // Waiting on the process would run the JDK's locks. Under -Xbatch, a compilation that this thread
                // caused there would end the application's wait for Lanner.
                synchronized (this) {
                    wait(TICK_MS);
                }
                if (!process.isAlive()) {
                    compiler.kill(CompilerProcess.End.DIED);
                    return;
                }
                if (compiler.isOverdue(TICK_MS)) compiler.kill(CompilerProcess.End.HUNG);
            } catch (InterruptedException | OutOfMemoryError error) {
                // Either is the application's doing, and no reason to stop watching.
            }
        }
    }
}
