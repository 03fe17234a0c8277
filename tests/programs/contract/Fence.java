import java.lang.ref.Reference;
import java.lang.ref.WeakReference;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.concurrent.Future;

/**
 * Each loop loads an owner, reads the owner's memory, and has a reachability fence. It may go on with an owner that it
 * loaded long ago, but must then keep that one alive. Each returns the first mark that it finds in the memory.
 */
final class Fence {
    private static final int SIZE = 256, ROW = 32, STOP = 1, FREED = 2;
    private static final int[] MEMORY = new int[SIZE];

    private static final class Owner {
        int address;
    }

    private record View(Owner owner) {}

    private Owner owner = new Owner();
    private ByteBuffer buffer = ByteBuffer.allocateDirect(SIZE);

    int polled() {
        for (int i = 0; ; i++) {
            Owner current = owner;
            if (current == null) return STOP;
            int mark = MEMORY[(current.address + i) & (SIZE - 1)];
            Reference.reachabilityFence(current);
            if (mark != 0) return mark;
        }
    }

    /** The inner loop has no safepoint. */
    int nested() {
        for (int row = 0; ; row = (row + ROW) % SIZE) {
            int marks = 0;
            for (int j = 0; j < ROW; j++) {
                Owner current = owner;
                if (current == null) return STOP;
                marks |= MEMORY[current.address + row + j];
                Reference.reachabilityFence(current);
            }
            if (marks != 0) return marks;
        }
    }

    /** The fence names an object that is never allocated. */
    int wrapped() {
        for (int i = 0; ; i++) {
            View view = new View(owner);
            if (view.owner == null) return STOP;
            int mark = MEMORY[(view.owner.address + i) & (SIZE - 1)];
            Reference.reachabilityFence(view);
            if (mark != 0) return mark;
        }
    }

    /** The fence is the JDK's. */
    int buffered() {
        for (int row = 0; ; row = (row + ROW) % SIZE) {
            int marks = 0;
            for (int j = 0; j < ROW; j++) {
                ByteBuffer current = buffer;
                if (current == null) return STOP;
                marks |= MEMORY[row + j] + current.get(j);
            }
            if (marks != 0) return marks;
        }
    }

    private int run(String name) {
        return switch (name) {
            case "polled" -> polled();
            case "nested" -> nested();
            case "wrapped" -> wrapped();
            case "buffered" -> buffered();
            default -> throw new IllegalArgumentException(name);
        };
    }

    private static boolean readsFreedMemory(String name) throws Exception {
        Arrays.fill(MEMORY, 0);
        Fence fence = new Fence();
        WeakReference<Object> watch = new WeakReference<>(name.equals("buffered") ? fence.buffer : fence.owner);
        Future<Integer> mark = Spinner.start(() -> fence.run(name));
        fence.owner = null;
        fence.buffer = null;
        System.gc();
        Arrays.fill(MEMORY, watch.refersTo(null) ? FREED : STOP);
        // A buffer that is really freed may hold anything.
        return mark.get() != STOP;
    }

    public static void main(String[] args) throws Exception {
        Fence warm = new Fence();
        MEMORY[SIZE - 1] = STOP;
        Warmup.run(round -> {
            for (String name : args) warm.run(name);
        });
        for (String name : args) System.out.println(name + ": read freed memory " + readsFreedMemory(name));
    }
}
