import java.util.Arrays;
import java.util.Locale;
import java.util.Random;

/** Early exits that compare two arrays: common prefixes, order, closeness, subsets and text without case. */
public class PrefixSearch {
    private static final int ROWS = 128, WIDTH = 512;

    private final byte[][] words = new byte[ROWS][WIDTH];
    private final int[][] keys = new int[ROWS][WIDTH];
    private final float[][] curves = new float[ROWS][WIDTH];
    private final long[][] sets = new long[ROWS][WIDTH];

    PrefixSearch() {
        Random random = new Random(23);
        for (int row = 0; row < ROWS; row++) {
            int common = random.nextInt(WIDTH + WIDTH / 4);
            for (int i = 0; i < WIDTH; i++) {
                int noise = i < common ? 0 : random.nextInt(16);
                words[row][i] = (byte) ('a' + (i + noise) % 26);
                keys[row][i] = i * 7 + noise;
                curves[row][i] = i + noise + random.nextInt(8) / 64f;
                sets[row][i] = (long) i << noise;
            }
        }
    }

    static int commonPrefix(byte[] a, byte[] b) {
        int length = 0;
        while (length < a.length && length < b.length && a[length] == b[length]) length++;
        return length;
    }

    static int compare(int[] a, int[] b) {
        for (int i = 0; i < a.length; i++) {
            if (a[i] < b[i]) return -i - 1;
            if (a[i] > b[i]) return i + 1;
        }
        return 0;
    }

    static int firstApart(float[] a, float[] b, float tolerance) {
        for (int i = 0; i < a.length; i++) {
            if (Math.abs(a[i] - b[i]) > tolerance) return i;
        }
        return -1;
    }

    static boolean isSubset(long[] a, long[] b) {
        for (int i = 0; i < a.length; i++) {
            if ((a[i] & ~b[i]) != 0) return false;
        }
        return true;
    }

    static boolean equalsWithoutCase(byte[] a, byte[] b) {
        for (int i = 0; i < a.length; i++) {
            if ((a[i] | 0x20) != (b[i] | 0x20)) return false;
        }
        return true;
    }

    long compareWithAll(int row) {
        long sum = 0;
        for (int other = 0; other < ROWS; other++) {
            sum = sum * 31 + commonPrefix(words[row], words[other]);
            sum = sum * 31 + compare(keys[row], keys[other]);
            sum = sum * 31 + firstApart(curves[row], curves[other], 0.5f);
            sum = sum * 31 + (isSubset(sets[row], sets[other]) ? 1 : 0);
            sum = sum * 31 + (equalsWithoutCase(words[row], words[other]) ? 1 : 0);
        }
        return sum;
    }

    long iteration() {
        long sum = 0;
        for (int row = 0; row < ROWS; row++) sum = sum * 31 + compareWithAll(row);
        return sum;
    }

    // The measuring protocol: the same in every workload.
    public static void main(String[] args) throws Exception {
        double seconds = args.length > 0 ? Double.parseDouble(args[0]) : 10;
        PrefixSearch workload = new PrefixSearch();
        long[] nanos = new long[1024];
        int count = 0;
        long checksum = 0;
        long deadline = System.nanoTime() + (long) (seconds * 1e9);
        do {
            long start = System.nanoTime();
            long result = workload.iteration();
            long elapsed = System.nanoTime() - start;
            if (count == 0) {
                checksum = result;
            } else if (result != checksum) {
                System.err.println("iteration " + count + " gave " + result + ", expected " + checksum);
                System.exit(1);
            }
            if (count == nanos.length) nanos = Arrays.copyOf(nanos, 2 * count);
            nanos[count++] = elapsed;
        } while (System.nanoTime() - deadline < 0);

        long[] tail = Arrays.copyOfRange(nanos, count - Math.max(1, count / 4), count);
        Arrays.sort(tail);
        Arrays.sort(nanos, 0, count);
        double median = (tail[(tail.length - 1) / 2] + tail[tail.length / 2]) / 2.0;
        System.out.println("checksum " + checksum);
        System.out.println("iterations " + count);
        System.out.println(String.format(Locale.ROOT, "best_ms %.3f", nanos[0] / 1e6));
        System.out.println(String.format(Locale.ROOT, "steady_ms %.3f", median / 1e6));
    }
}
