import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.concurrent.atomic.AtomicLongFieldUpdater;
import jdk.internal.misc.Unsafe;

/** Each small method uses constants that javac cannot fold, and that are no secret. */
public class Plain {
    private static final int HOT = 20_000;

    record Ring(int mask, boolean isOpen) {}

    /** No offset of these fields looks like a mask. */
    static final class Cell {
        long padding;
        volatile long first;
        long morePadding;
        volatile long second;
    }

    static final Unsafe UNSAFE = Unsafe.getUnsafe();
    static final long FIRST = UNSAFE.objectFieldOffset(Cell.class, "first");
    static final long SECOND_OFFSET;
    static final VarHandle HANDLE;
    static final AtomicLongFieldUpdater<Cell> UPDATER = AtomicLongFieldUpdater.newUpdater(Cell.class, "second");
    static final int CAPACITY = 1 << Integer.getInteger("bits", 10);
    static final long MASK = CAPACITY - 1;
    static final boolean IS_CHECKED = !Boolean.getBoolean("unchecked");
    static final Ring RING = new Ring(CAPACITY - 1, IS_CHECKED);
    static final int BUCKETS = Integer.getInteger("buckets", 1009);
    static final double RATE = Double.valueOf(0.25);
    static final String NAME = System.getProperty("name", "plain");
    static final byte[] TABLE = {2, 3, 5, 7, 11};

    static {
        long offset = UNSAFE.objectFieldOffset(Cell.class, "second");
        SECOND_OFFSET = offset;
        try {
            HANDLE = MethodHandles.lookup().findVarHandle(Cell.class, "first", long.class);
        } catch (ReflectiveOperationException error) {
            throw new AssertionError(error);
        }
    }

    static long offsets(Cell cell) {
        return UNSAFE.getAndAddLong(cell, FIRST, 1) + UNSAFE.getLong(cell, SECOND_OFFSET);
    }

    static long handles(Cell cell, MemorySegment segment) {
        return (long) HANDLE.getVolatile(cell) + UPDATER.incrementAndGet(cell) + segment.get(ValueLayout.JAVA_INT, 4);
    }

    static long masks(int x) {
        return (x & MASK) + x / CAPACITY + (x & RING.mask());
    }

    static int flags(int x) {
        return IS_CHECKED && RING.isOpen() ? x : -x;
    }

    static double literals(int x) {
        return x % BUCKETS * RATE + TABLE[x % TABLE.length] + NAME.charAt(2) + "literal".charAt(3);
    }

    static int enums(Thread.State state) {
        return switch (state) {
            case BLOCKED -> Thread.State.TERMINATED.ordinal();
            default -> Thread.State.TERMINATED.name().length();
        };
    }

    static String concatenation(int x) {
        return "the number " + x + " is public";
    }

    public static void main(String[] args) {
        Cell cell = new Cell();
        MemorySegment segment = MemorySegment.ofArray(new int[] {1, 2});
        double sum = 0;
        for (int x = 0; x < HOT; x++) {
            sum += offsets(cell) + handles(cell, segment) + masks(x) + flags(x) + literals(x);
            sum += enums(Thread.State.values()[x % 6]) + concatenation(x).length();
        }
        System.out.println(sum);
    }
}
