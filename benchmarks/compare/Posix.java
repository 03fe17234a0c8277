import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;

/** What Java lacks: any signal, and another process's CPU time to the nanosecond. The numbers are Linux's on x86-64. */
final class Posix {
    static final int SIGCONT = 18, SIGSTOP = 19;
    /** The unit of the times in /proc. */
    static final long TICK_NANOS = 10_000_000;

    private static final MethodHandle KILL = function("kill", JAVA_INT);
    private static final MethodHandle CLOCK_GETCPUCLOCKID = function("clock_getcpuclockid", ADDRESS);
    private static final MethodHandle CLOCK_GETTIME = function("clock_gettime", ADDRESS);

    static void signal(ProcessHandle process, int signal) {
        // The handle knows its process's start time, so this spares another that has been given the same id.
        if (process.isAlive()) call(KILL, (int) process.pid(), signal);
    }

    /** Counts all of its threads, ended ones too. It is zero once the process has gone. */
    static long cpuNanos(ProcessHandle process) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment clock = arena.allocate(JAVA_INT);
            MemorySegment time = arena.allocate(JAVA_LONG, 2);
            if (call(CLOCK_GETCPUCLOCKID, (int) process.pid(), clock) != 0) return 0;
            if (call(CLOCK_GETTIME, clock.get(JAVA_INT, 0), time) != 0) return 0;
            return 1_000_000_000 * time.getAtIndex(JAVA_LONG, 0) + time.getAtIndex(JAVA_LONG, 1);
        }
    }

    /** Each of the three takes an int and one more argument, and returns an int. */
    @SuppressWarnings("restricted")
    private static MethodHandle function(String name, MemoryLayout second) {
        Linker linker = Linker.nativeLinker();
        return linker.downcallHandle(linker.defaultLookup().findOrThrow(name), FunctionDescriptor.of(JAVA_INT, JAVA_INT, second));
    }

    private static int call(MethodHandle function, int first, Object second) {
        try {
            return (int) function.invoke(first, second);
        } catch (Throwable error) {
            throw new AssertionError(error);
        }
    }
}
