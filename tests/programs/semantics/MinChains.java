import java.util.Arrays;
import java.util.Random;

/** Chains of minima and maxima from one iteration to the next, on values whose sums wrap. */
public class MinChains {
    private static final int[] EDGES = {Integer.MIN_VALUE, Integer.MIN_VALUE + 1, -1, 0, 1, Integer.MAX_VALUE - 1, Integer.MAX_VALUE};

    static void distances(int[] above, int[] diagonal, int[] row) {
        for (int i = 1; i < row.length; i++) row[i] = Math.min(Math.min(above[i], row[i - 1]) + 1, diagonal[i]);
    }

    static void scores(int[] above, int[] diagonal, int[] row) {
        for (int i = row.length - 2; i >= 0; i--) row[i] = Math.max(diagonal[i], Math.max(row[i + 1], above[i]) - 1);
    }

    static void withGap(int[] above, int[] diagonal, int[] row, int gap) {
        int left = gap;
        for (int i = 0; i < row.length; i++) row[i] = left = Math.max(gap + Math.max(left, above[i]), diagonal[i]);
    }

    /** The step leads away from the bound, so it may wrap although the value beats another. */
    static void falling(int[] above, int[] diagonal, int[] row) {
        for (int i = 1; i < row.length; i++) row[i] = Math.min(Math.min(above[i], row[i - 1]) - 1, diagonal[i]);
    }

    static long wide(int[] above, int[] diagonal) {
        long left = 0, digest = 0;
        for (int i = 0; i < above.length; i++) {
            left = Math.min(Math.min(Math.min(left + 5, (long) above[i] << 32), (long) diagonal[i] << 32), -i);
            digest = digest * 31 + left;
        }
        return digest;
    }

    static int[] edges(Random random, int from) {
        return random.ints(24, from, EDGES.length).map(index -> EDGES[index]).toArray();
    }

    public static void main(String[] args) {
        Random random = new Random(4);
        long digest = 0;
        for (int i = 0; i < 12_000; i++) {
            int[] above = edges(random, i % 7), diagonal = edges(random, i / 7 % 7);
            int[][] rows = {edges(random, i % 6), edges(random, 0), edges(random, 0), edges(random, 0)};
            distances(above, diagonal, rows[0]);
            scores(above, diagonal, rows[1]);
            withGap(above, diagonal, rows[2], EDGES[i % 5]);
            falling(above, diagonal, rows[3]);
            digest = digest * 31 + Arrays.deepHashCode(rows) + wide(above, diagonal);
        }
        System.out.println(digest);
    }
}
