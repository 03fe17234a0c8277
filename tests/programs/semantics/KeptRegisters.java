// Checks that references and numbers survive in registers when a collection, or a deoptimization, comes at the slow path
// of an allocation or at a poll. More values are live than there are registers, and the references are young.
public class KeptRegisters {
    static final class Cell {
        final int value;

        Cell(int value) {
            this.value = value;
        }
    }

    static Object kept;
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

    /** Its collections stop the other thread at a poll. */
    static void makeGarbage() {
        while (!isDone) kept = new byte[4096];
    }

    public static void main(String[] args) throws InterruptedException {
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
