import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;

/** Closes a shared arena while its reader is in the VM to allocate, where the reader is not deoptimized. */
final class ArenaAlloc {
    /** The C library unmaps a block of this size when it is freed, so a late read faults. */
    private static final long SEGMENT_BYTES = 64 << 20;
    /** Nearly all of the reader's time goes into clearing an array of this size. */
    private static final int ARRAY_BYTES = 16 << 20;

    static Object sink;

    /** With a step of 0 it never ends. A count could be guessed to stay small, and the code would then be discarded. */
    static long looped(MemorySegment segment, int step, int size) {
        long sum = 0;
        for (int i = 0, left = 20; left != 0; i++, left -= step) {
            sum += segment.get(ValueLayout.JAVA_INT, (i & 1023) * 4096L);
            sink = new byte[size];
        }
        return sum;
    }

    static long straight(MemorySegment segment, int size) {
        long first = segment.get(ValueLayout.JAVA_INT, 0);
        // One allocation would be over before the closing thread has freed the memory.
        for (int i = 0; i < 32; i++) sink = new byte[size];
        return first + segment.get(ValueLayout.JAVA_INT, 4096);
    }

    private static long run(String name, MemorySegment segment, int step, int size) {
        if (name.equals("looped")) return looped(segment, step, size);
        long sum = straight(segment, size);
        while (step == 0) sum += straight(segment, size);
        return sum;
    }

    public static void main(String[] args) throws InterruptedException {
        MemorySegment warm = Arena.ofShared().allocate(SEGMENT_BYTES);
        Warmup.run(round -> {
            for (String name : args) run(name, warm, 1, 8);
        });
        for (String name : args) {
            Arena arena = Arena.ofShared();
            MemorySegment segment = arena.allocate(SEGMENT_BYTES);
            Future<Long> reader = Spinner.start(() -> run(name, segment, 0, ARRAY_BYTES));
            arena.close();
            try {
                System.out.println(name + ": " + reader.get());
            } catch (ExecutionException e) {
                System.out.println(name + ": " + e.getCause().getClass().getName());
            }
        }
    }
}
