import static java.lang.foreign.ValueLayout.JAVA_INT;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.FutureTask;

/** A loop over a shared arena's memory stops when another thread closes the arena. */
final class ClosedArena {
    /** So large that the C library unmaps it when it is freed, and a late access crashes. */
    static final int LARGE = 40 << 20;

    static int sum(MemorySegment segment, int passes) {
        int sum = 0;
        int count = (int) (segment.byteSize() / 4);
        for (int pass = 0; pass < passes; pass++) {
            for (int i = 0; i < count; i++) sum += segment.getAtIndex(JAVA_INT, i);
        }
        return sum;
    }

    static int fill(MemorySegment segment, int passes) {
        for (int pass = 0; pass < passes; pass++) {
            for (long at = 0; at < segment.byteSize(); at += 4) segment.set(JAVA_INT, at, pass);
        }
        return passes;
    }

    interface Loop {
        int run(MemorySegment segment, int passes);
    }

    static void closeUnder(String label, Loop loop) throws Exception {
        for (int round = 0; round < 3; round++) {
            Arena arena = Arena.ofShared();
            MemorySegment segment = arena.allocate(LARGE, 8);
            // Closing deoptimizes, so each round warms up again.
            for (int i = 0; i < Tally.CALLS; i++) loop.run(segment.asSlice(0, 8), 2);
            var task = new FutureTask<>(() -> Tally.outcome(passes -> loop.run(segment, passes), Integer.MAX_VALUE));
            Thread.ofPlatform().start(task);
            Thread.sleep(30);
            arena.close();
            // The message depends on where the thread was.
            System.out.println(label + ": " + task.get().split(":")[0]);
        }
    }

    public static void main(String[] args) throws Exception {
        closeUnder("read", ClosedArena::sum);
        closeUnder("write", ClosedArena::fill);
    }
}
