// Checks the loops that are jammed, guarded to be short, or freed of checks and loads, when their arrays turn out to
// be the same, ragged or too short, and when a loop that was short becomes long.
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.Arrays;
import java.util.Random;

public class LoopNests {
    static final int SIZE = 37;
    static final Random RANDOM = new Random(5);
    static final MemorySegment SEGMENT = Arena.global().allocate(4 * SIZE);
    static long digest;

    static void times(float[] matrix, float[] vector, float[] out, int rows, int columns) {
        for (int i = 0; i < rows; i++) {
            float sum = 0;
            for (int j = 0; j < columns; j++) sum += matrix[i * columns + j] * vector[j];
            out[i] = sum;
        }
    }

    static void byColumns(float[] row, float[][] matrix, float[] out) {
        for (int j = 0; j < out.length; j++) {
            float sum = 0;
            for (int k = 0; k < matrix.length; k++) sum += row[k] * matrix[k][j];
            out[j] = sum;
        }
    }

    static void byRows(float[] row, float[][] matrix, float[] out) {
        for (int k = 0; k < matrix.length; k++) {
            for (int j = 0; j < out.length; j++) out[j] += row[k] * matrix[k][j];
        }
    }

    /** The check of {@code line} stands between the load and the store of {@code out[j]}. */
    static void byLines(float[] row, float[][] matrix, float[] out) {
        for (int k = 0; k < row.length; k++) {
            float factor = row[k];
            float[] line = matrix[k];
            for (int j = 0; j < out.length; j++) out[j] += factor * line[j];
        }
    }

    static int nearest(float[] point, float[][] centres) {
        int best = -1;
        float least = Float.MAX_VALUE;
        for (int k = 0; k < centres.length; k++) {
            float distance = 0;
            for (int j = 0; j < point.length; j++) distance += Math.abs(point[j] - centres[k][j]);
            if (distance < least) {
                least = distance;
                best = k;
            }
        }
        return best;
    }

    static void scale(float[] factors, int at, float[] values) {
        for (int i = 0; i < values.length; i++) values[i] *= factors[at];
    }

    static void reverse(float[] values, int from, int to) {
        for (int i = from, j = to; i < j; i++, j--) {
            float first = values[i];
            values[i] = values[j];
            values[j] = first;
        }
    }

    static long byLongs(float[] values, long from, long to) {
        long sum = 0;
        for (long i = from; i < to; i++) sum = sum * 3 + (long) (100 * values[(int) i]);
        return sum;
    }

    static long inSegment(long base, long from, long to) {
        long sum = 0;
        for (long i = from; i < to; i++) {
            SEGMENT.set(ValueLayout.JAVA_INT, base + 4 * i, (int) sum + 1);
            sum += SEGMENT.get(ValueLayout.JAVA_INT, base + 4 * i);
        }
        return sum;
    }

    static long count(int from, int to) {
        long sum = 0;
        for (int i = from; i < to; i++) sum = sum * 5 + i;
        return sum;
    }

    /** What the copy leaves out must be zero, also when it fails. */
    static float[] grown(float[] values, int from, int count, int length) {
        float[] copy = new float[length];
        try {
            System.arraycopy(values, from, copy, 0, count);
        } catch (IndexOutOfBoundsException expected) {
            digest++;
        }
        return copy;
    }

    static float[] floats(int length) {
        float[] values = new float[length];
        for (int i = 0; i < length; i++) values[i] = RANDOM.nextFloat();
        return values;
    }

    static void see(long value) {
        digest = digest * 1_000_003 + value;
    }

    static void attempt(Runnable work) {
        try {
            work.run();
        } catch (RuntimeException thrown) {
            see(thrown.getClass().getName().length());
        }
    }

    /** {@code twist} 0 is the tame case. */
    static void round(int twist, float[] flat, float[][] rows) {
        float[] a = floats(twist == 1 ? SIZE - 3 : SIZE);
        float[][] matrix = rows.clone();
        matrix[22] = twist == 2 ? null : twist == 3 ? floats(9) : floats(SIZE);
        float[] out = twist == 4 ? a : twist == 5 ? matrix[22] : floats(twist == 6 ? SIZE - 6 : SIZE);
        long far = twist == 7 ? 1L << 32 : twist == 8 ? 1L << 62 : 0;
        attempt(() -> times(flat, a, out, SIZE, SIZE));
        attempt(() -> byColumns(a, matrix, out));
        attempt(() -> byRows(a, matrix, out));
        attempt(() -> byLines(a, matrix, out));
        attempt(() -> see(nearest(a, matrix)));
        attempt(() -> scale(a, 5, out));
        attempt(() -> reverse(out, twist == 7 ? -1 : twist % 2, SIZE - 1));
        attempt(() -> see(byLongs(a, far + 2, far + SIZE)));
        attempt(() -> see(inSegment(twist == 1 ? 8 : twist == 2 ? Long.MAX_VALUE - 3 : 0, far, far + SIZE)));
        see(count(twist == 8 ? Integer.MIN_VALUE : 0, twist == 8 ? Integer.MIN_VALUE + 70_000 : 50));
        see(Arrays.hashCode(grown(a, 1, SIZE - 1 - RANDOM.nextInt(3), SIZE + RANDOM.nextInt(20))));
        see(Arrays.hashCode(out));
    }

    public static void main(String[] args) {
        float[] flat = floats(SIZE * SIZE);
        float[][] rows = new float[SIZE][];
        Arrays.setAll(rows, i -> floats(SIZE));
        for (int i = 0; i < 2500; i++) round(0, flat, rows);
        for (int twist : new int[] {4, 5, 7, 8, 6, 1, 3, 2}) {
            round(twist, flat, rows);
            for (int i = 0; i < 150; i++) round(0, flat, rows);
            System.out.println(twist + ": " + digest);
        }
    }
}
