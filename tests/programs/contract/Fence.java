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
    private static final int SIZE = 1024, STOP = 1, FREED = 2;
    private static final int[] MEMORY = new int[SIZE];

    private static final class Owner {
        int address;
    }

    private record View(Owner owner) {}

    private Owner owner = new Owner();
    private ByteBuffer buffer = ByteBuffer.allocateDirect(SIZE);

    int polled(long count) {
        for (long i = 0; i != count; i++) {
            Owner current = owner;
            if (current == null) return STOP;
            int mark = MEMORY[(current.address + (int) i) & (SIZE - 1)];
            Reference.reachabilityFence(current);
            if (mark != 0) return mark;
        }
        return 0;
    }

    /** The inner loop has no safepoint. */
    int nested(long count) {
        for (long i = 0; i < count; i += SIZE / 16) {
            int marks = 0;
            for (int j = 0; j < SIZE; j++) {
                Owner current = owner;
                if (current == null) return STOP;
                marks |= MEMORY[current.address + j];
                Reference.reachabilityFence(current);
            }
            if (marks != 0) return marks;
        }
        return 0;
    }

    /** The fence names an object that is never allocated. */
    int wrapped(long count) {
        for (long i = 0; i != count; i++) {
            View view = new View(owner);
            if (view.owner == null) return STOP;
            int mark = MEMORY[(view.owner.address + (int) i) & (SIZE - 1)];
            Reference.reachabilityFence(view);
            if (mark != 0) return mark;
        }
        return 0;
    }

    /** The fence is the JDK's. */
    int buffered(long count) {
        for (long i = 0; i != count; i++) {
            ByteBuffer current = buffer;
            if (current == null) return STOP;
            int index = (int) i & (SIZE - 1);
            int mark = MEMORY[index] + current.get(index);
            if (mark != 0) return mark;
        }
        return 0;
    }

    private int run(String name, long count) {
        return switch (name) {
            case "polled" -> polled(count);
            case "nested" -> nested(count);
            case "wrapped" -> wrapped(count);
            case "buffered" -> buffered(count);
            default -> throw new IllegalArgumentException(name);
        };
    }

    private static boolean readsFreedMemory(String name) throws Exception {
        Arrays.fill(MEMORY, 0);
        Fence fence = new Fence();
        WeakReference<Object> watch = new WeakReference<>(name.equals("buffered") ? fence.buffer : fence.owner);
        Future<Integer> mark = Spinner.start(() -> fence.run(name, Long.MAX_VALUE));
        fence.owner = null;
        fence.buffer = null;
        System.gc();
        Arrays.fill(MEMORY, watch.refersTo(null) ? FREED : STOP);
        return mark.get() == FREED;
    }

    public static void main(String[] args) throws Exception {
        Fence warm = new Fence();
        Warmup.run(round -> {
            // An exit that was never taken would leave for the interpreter, which loads the owner again.
            MEMORY[0] = round % 8 == 0 ? STOP : 0;
            for (String name : args) warm.run(name, 256);
        });
        for (String name : args) System.out.println(name + ": read freed memory " + readsFreedMemory(name));
    }
}
