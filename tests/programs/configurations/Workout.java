import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.RandomAccess;
import java.util.function.IntToLongFunction;

/** A little of everything whose machine code depends on how the JVM is set up. */
final class Workout {
    static final int CALLS = 12_000;

    record Node(int value, Node next) {}

    static final Node[] OLD = new Node[1024];
    static final Object LOCK = new Object();
    static final Object[] THINGS = {
        "text", 7, new ArrayList<>(), new int[1], new String[1], new Node[0][], null, new StringBuilder(), List.of()
    };

    static long guarded;

    static long allocate(int i) {
        byte[] bytes = new byte[i % 67];
        long[] longs = new long[i % 301];
        Node[][] grid = new Node[2][i % 3 + 1];
        grid[1][0] = new Node(i, new Node(bytes.length, null));
        long sum = grid[1][0].next().value() + longs.length + (grid[0][0] == null ? 1 : 0);
        // Leaves dirt for an allocation that does not clear.
        for (int at = 0; at < bytes.length; at++) sum += bytes[at]--;
        for (int at = 0; at < longs.length; at++) sum += longs[at]--;
        return sum;
    }

    static long store(int i) {
        Node earlier = OLD[i * 7 & 1023];
        OLD[i & 1023] = new Node(i, new Node(-i, null));
        return earlier == null ? 0 : earlier.value() * 3L + earlier.next().value();
    }

    static long copy(int i) {
        Node[] fresh = {new Node(i, new Node(1, null)), new Node(i + 1, new Node(2, null))};
        System.arraycopy(fresh.clone(), 0, OLD, i * 5 % 1000, 2);
        Object[] wider = Arrays.copyOf(fresh, 3, Object[].class);
        char[] letters = {'a', 'b', 'c', (char) i, 'e'};
        System.arraycopy(letters, 0, letters, 1, 4);
        return ((Node) wider[1]).value() + letters[4] + store(i);
    }

    static long lock(int i) {
        Object own = new Object();
        int hash = i % 2 == 0 ? own.hashCode() : 0;
        synchronized (own) {
            synchronized (LOCK) {
                synchronized (own) {
                    guarded++;
                    return Thread.holdsLock(own) && (hash == 0 || hash == own.hashCode()) ? i : -1;
                }
            }
        }
    }

    static long classify(int i) {
        Object thing = THINGS[i % THINGS.length];
        int kind = (thing instanceof CharSequence ? 1 : 0) + (thing instanceof RandomAccess ? 2 : 0)
                + (thing instanceof Number ? 4 : 0) + (thing instanceof Comparable<?>[] ? 8 : 0)
                + (thing instanceof Object[][] ? 16 : 0) + (Cloneable.class.isInstance(thing) ? 32 : 0);
        if (thing instanceof CharSequence text) kind += 64 * text.length();
        return thing == null ? kind : kind + thing.getClass().getName().length();
    }

    static long fail(int i) {
        Object[] strings = new String[2];
        try {
            strings[i % 3] = THINGS[i % THINGS.length];
            return ((Comparable<?>) strings[0]).hashCode() / (i % 4);
        } catch (ArrayStoreException | IndexOutOfBoundsException | NullPointerException | ArithmeticException thrown) {
            return thrown.getClass().getName().length();
        }
    }

    static long calculate(int i) {
        float[] cells = new float[100];
        for (int at = 0; at < cells.length; at++) cells[at] = at * 0.75f + i;
        int sum = 0;
        for (int at = 0; at < cells.length; at++) sum += (int) cells[at] * at;
        double value = Math.fma(i, 0.1, Math.floor(i * 0.3)) + Math.rint(i * 0.5) + Math.sqrt(i) + i % 2.5;
        return sum + Double.doubleToLongBits(value) + Long.bitCount(i) + Integer.numberOfLeadingZeros(i);
    }

    static long recurse(int depth) {
        return depth == 0 ? 0 : recurse(depth - 1) + 1;
    }

    static long overflow(int i) {
        try {
            return recurse(i % 4000 == 3999 ? -1 : 2);
        } catch (StackOverflowError expected) {
            return -1;
        }
    }

    static long yielding(int i) {
        Node node = new Node(i, null);
        Thread self = Thread.currentThread();
        synchronized (node) {
            if (i % 16 == 0) Thread.yield();
            return self == Thread.currentThread() ? node.value() + lock(i) : -1;
        }
    }

    static long repeat(IntToLongFunction step) {
        long digest = 0;
        for (int i = 0; i < CALLS; i++) digest = digest * 31 + step.applyAsLong(i);
        return digest;
    }

    static void round() throws InterruptedException {
        Arrays.fill(OLD, null);
        guarded = 0;
        // Makes OLD old.
        System.gc();
        List<IntToLongFunction> steps = List.of(Workout::store, Workout::allocate, Workout::copy, Workout::lock,
                Workout::classify, Workout::fail, Workout::calculate, Workout::overflow);
        for (IntToLongFunction step : steps) System.out.println(repeat(step));
        // Now all compiled, and mixed so that collections find young objects in OLD.
        System.out.println(repeat(i -> store(i) + allocate(i) + copy(i)));

        // On one thread first: while it waits for the compiler, others could finish in the interpreter.
        System.out.println(repeat(Workout::yielding));
        long[] digests = new long[3];
        Thread[] threads = new Thread[digests.length];
        Arrays.setAll(threads, id -> Thread.startVirtualThread(() -> digests[id] = repeat(Workout::yielding)));
        for (Thread thread : threads) thread.join();
        System.out.println(Arrays.toString(digests));
        System.out.println(guarded);
    }

    /** The argument is the number of rounds, each of which prints the same. */
    public static void main(String[] args) throws InterruptedException {
        for (int left = args.length == 0 ? 1 : Integer.parseInt(args[0]); left > 0; left--) round();
    }
}
