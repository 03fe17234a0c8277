import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MutableCallSite;

// Checks that references and numbers survive in registers when a collection, or a deoptimization, comes at the slow path
// of an allocation or at a poll. More values are live than there are registers, and the references are young.
public class KeptRegisters {
    static final class Cell {
        final int value;

        Cell(int value) {
            this.value = value;
        }
    }

    static final MutableCallSite ZERO_SITE = new MutableCallSite(MethodHandles.constant(int.class, 0));
    static final MethodHandle ZERO = ZERO_SITE.dynamicInvoker();

    static Object kept;
    static volatile boolean isSpinning;
    static volatile boolean isDone;

    static Cell[] cells(int seed) {
        Cell[] cells = new Cell[9];
        for (int i = 0; i < cells.length; i++) cells[i] = new Cell(seed + i);
        return cells;
    }

    static long rotate(Cell[] cells, int rounds, int length) {
        Cell a = cells[0], b = cells[1], c = cells[2], d = cells[3], e = cells[4], f = cells[5], g = cells[6], h = cells[7];
        long sum = 0, mixed = 1;
        double halved = 1;
        // The count is unknown to the compiler, so the loop keeps its poll.
        for (int left = rounds; left != 0; left = (left - 1) & 0xfffff) {
            Cell first = a;
            if (length > 0) {
                kept = new long[length];
                kept = first = new Cell(a.value + left);
            }
            sum = sum * 31 + first.value + d.value;
            mixed ^= sum >>> 7;
            halved = halved / 2 + left;
            a = b;
            b = c;
            c = d;
            d = e;
            e = f;
            f = g;
            g = h;
            h = first;
        }
        return sum + mixed + (long) halved + a.value + b.value + c.value + e.value + f.value + g.value + h.value;
    }

    /** The numbers only change places, so their sum does not depend on when the loop ends. */
    static long spin(long seed, long rounds) throws Throwable {
        long a = seed, b = a * 3, c = b * 3, d = c * 3, e = d * 3, f = e * 3, g = f * 3, h = g * 3, i = h * 3, j = i * 3;
        for (long left = rounds; left != 0 && !isDone; left = (left - 1) & Long.MAX_VALUE) {
            isSpinning = true;
            long first = a + (int) ZERO.invokeExact();
            a = b;
            b = c;
            c = d;
            d = e;
            e = f;
            f = g;
            g = h;
            h = i;
            i = j;
            j = first;
        }
        return a + b + c + d + e + f + g + h + i + j;
    }

    /** A new target discards the code of the other thread, which is stopped at its poll. */
    static void discardSpinningCode() {
        while (!isSpinning) Thread.onSpinWait();
        ZERO_SITE.setTarget(MethodHandles.constant(int.class, 0));
        isDone = true;
    }

    static long spinUntilDiscarded() throws Throwable {
        long digest = 0;
        for (int i = 0; i < 20_000; i++) {
            // The loop must be seen to end in both ways.
            isDone = i % 8 == 0;
            digest += spin(i, 20);
        }

        isDone = isSpinning = false;
        Thread other = new Thread(KeptRegisters::discardSpinningCode);
        other.start();
        digest += spin(7, Long.MAX_VALUE);
        other.join();
        return digest;
    }

    /** Its collections stop the other thread at a poll. */
    static void makeGarbage() {
        while (!isDone) kept = new byte[4096];
    }

    public static void main(String[] args) throws Throwable {
        System.out.println(spinUntilDiscarded());
        long digest = 0;
        for (int i = 0; i < 6000; i++) digest = digest * 7 + rotate(cells(i), 20, i % 2 * 100);
        System.out.println(digest);

        isDone = false;
        Thread other = new Thread(KeptRegisters::makeGarbage);
        other.start();
        for (int i = 0; i < 30; i++) digest = digest * 7 + rotate(cells(i), 30_000, 0);
        isDone = true;
        other.join();
        try {
            rotate(cells(1), 3, Integer.MAX_VALUE);
        } catch (OutOfMemoryError expected) {
            digest++;
        }
        System.out.println(digest);
    }
}
