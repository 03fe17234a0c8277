package lanner.agent.connection;

import java.io.IOException;
import java.util.ResourceBundle;
import jdk.internal.misc.Unsafe;

/**
 * Starts a process without touching the application's logging.
 *
 * <p>The first {@code ProcessBuilder.start} asks for a system logger. That would run the application's logging back
 * end, or settle on a log manager before the application has chosen one. This stands in for the logger meanwhile.
 */
public final class ProcessLauncher implements System.Logger {
    private ProcessLauncher() {}

    public static Process start(ProcessBuilder command) throws IOException {
        Unsafe unsafe = Unsafe.getUnsafe();
        long logger;
        try {
            logger = unsafe.staticFieldOffset(ProcessBuilder.class.getDeclaredField("LOGGER"));
        } catch (NoSuchFieldException olderJdk) {
            return command.start();
        }
        ProcessLauncher silence = new ProcessLauncher();
        unsafe.compareAndSetReference(ProcessBuilder.class, logger, null, silence);
        try {
            return command.start();
        } finally {
            unsafe.compareAndSetReference(ProcessBuilder.class, logger, silence, null);
        }
    }

    @Override
    public String getName() {
        return "lanner";
    }

    @Override
    public boolean isLoggable(Level level) {
        return false;
    }

    @Override
    public void log(Level level, ResourceBundle bundle, String message, Throwable thrown) {}

    @Override
    public void log(Level level, ResourceBundle bundle, String format, Object... parameters) {}
}
