// Checks the loops whose branches on data become selects, and those that update an array in place: when an array is
// exactly full, too short, null or the same as another, and at every distance around a vector's length.
import java.util.Arrays;
import java.util.Random;

public class DataBranches {
    static final int SIZE = 300;
    static long digest;

    static long filteredSum(int[] keys, byte[] flags, long[] values, int to) {
        long sum = 0;
        for (int i = 0; i < to; i++) {
            if (keys[i] > -500 && flags[i] < 60) sum += values[i];
        }
        return sum;
    }

    /** Only the branch keeps the second load in bounds. */
    static int sumWithin(int[] keys, int[] table, int to) {
        int sum = 0;
        for (int i = 0; i < to; i++) {
            int key = keys[i] & 0xffffff;
            if (key < table.length) sum += table[key];
        }
        return sum;
    }

    static double either(int[] keys, double[] left, float[] right, int to) {
        double sum = 0;
        for (int i = 0; i < to; i++) sum = sum / 2 + (keys[i] < 0 ? left[i] : right[i + 1]);
        return sum;
    }

    static int positions(int[] keys, int[] out, int to) {
        int count = 0;
        for (int i = 0; i < to; i++) {
            if (keys[i] < 0) out[count++] = i;
        }
        return count;
    }

    static int letters(byte[] flags, byte[] bytes, char[] chars, int to) {
        int count = 0;
        for (int i = 0; i < to; i++) {
            if (flags[i] < 0) {
                bytes[count] = flags[i];
                chars[count++] = (char) (flags[i] * 3);
            }
        }
        return count;
    }

    static int partition(int[] keys, double[] values, double[] low, float[] high, int to) {
        int lows = 0, highs = high.length;
        for (int i = 0; i < to; i++) {
            if (keys[i] < 0) low[lows++] = values[i];
            else high[--highs] = (float) values[i];
        }
        return lows * 1000 + highs;
    }

    static void knapsack(int[] best, int weight, int to) {
        for (int c = to; c >= weight; c--) best[c] = Math.max(best[c], best[c - weight] + 7);
    }

    /** Each element needs one that an earlier iteration wrote. */
    static void ways(long[] counts, int coin, int to) {
        for (int c = coin; c <= to; c++) counts[c] += counts[c - coin];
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
    static void round(int twist, Random random) {
        int to = twist == 1 ? random.nextInt(40) : twist == 2 ? SIZE + 1 : SIZE - 2 - random.nextInt(20);
        int[] keys = random.ints(SIZE, -1000, 1000).toArray();
        long[] longs = random.longs(SIZE).toArray();
        double[] doubles = random.doubles(SIZE).toArray();
        byte[] flags = new byte[SIZE];
        random.nextBytes(flags);
        // No key past this one asks for the other arrays, so they may end here.
        if (twist == 3) Arrays.fill(keys, 100, SIZE, -1000);
        int wanted = (int) Arrays.stream(keys).limit(to).filter(key -> key < 0).count();
        int room = twist == 4 ? wanted : twist == 5 ? wanted / 2 : SIZE;
        int[] out = twist == 6 ? keys : twist == 7 ? null : new int[room];
        byte[] bytes = twist == 6 ? flags : new byte[room];
        char[] chars = new char[twist == 3 ? 20 : SIZE];
        double[] low = twist == 6 ? doubles : new double[room];
        float[] high = new float[twist == 3 ? 101 : SIZE];

        attempt(() -> see(filteredSum(keys, flags, twist == 3 ? Arrays.copyOf(longs, 100) : twist == 7 ? null : longs, to)));
        attempt(() -> see(sumWithin(keys, Arrays.copyOf(keys, 1000), to)));
        attempt(() -> see(partition(keys, doubles, low, high, to)));
        attempt(() -> see(Double.doubleToLongBits(either(keys, doubles, high, to))));
        attempt(() -> see(letters(flags, bytes, chars, to)));
        attempt(() -> see(positions(keys, out, to)));
        int distance = twist == 8 ? random.nextInt(6) - 3 : random.nextInt(70);
        attempt(() -> knapsack(keys, distance, to));
        attempt(() -> ways(longs, distance, to));
        see(Arrays.hashCode(new int[] {Arrays.hashCode(keys), Arrays.hashCode(longs), Arrays.hashCode(out)}));
        see(Arrays.hashCode(new int[] {Arrays.hashCode(bytes), Arrays.hashCode(chars), Arrays.hashCode(low), Arrays.hashCode(high)}));
    }

    public static void main(String[] args) {
        Random random = new Random(12);
        for (int i = 0; i < 1000; i++) round(0, random);
        for (int twist : new int[] {1, 4, 6, 5, 3, 8, 2, 7}) {
            for (int i = 0; i < 40; i++) round(twist, random);
            for (int i = 0; i < 40; i++) round(0, random);
            System.out.println(twist + ": " + digest);
        }
    }
}
