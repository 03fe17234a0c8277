import java.util.Arrays;
import java.util.Locale;
import java.util.Random;

/** Short inner loops of fixed length in two-dimensional nests: a convolution, Life, and block matching. */
public class SmallWindows {
    private static final int SIZE = 256, TAPS = 5, BLOCK = 8, ROUNDS = 4;

    private final float[] image = new float[SIZE * SIZE], blurred = new float[SIZE * SIZE], kernel = new float[TAPS * TAPS];
    private final int[][] cells = new int[SIZE][SIZE], next = new int[SIZE][SIZE];
    private final byte[] frame = new byte[SIZE * SIZE], reference = new byte[SIZE * SIZE];

    SmallWindows() {
        Random random = new Random(24);
        for (int i = 0; i < image.length; i++) {
            image[i] = random.nextInt(256);
            cells[i / SIZE][i % SIZE] = random.nextInt(3) == 0 ? 1 : 0;
            frame[i] = (byte) random.nextInt(256);
            reference[i] = (byte) random.nextInt(256);
        }
        for (int i = 0; i < kernel.length; i++) kernel[i] = random.nextInt(16) / 128f;
    }

    static void convolve(float[] source, float[] kernel, float[] target, int width, int height) {
        for (int y = 0; y <= height - TAPS; y++) {
            for (int x = 0; x <= width - TAPS; x++) {
                float sum = 0;
                for (int ky = 0; ky < TAPS; ky++) {
                    for (int kx = 0; kx < TAPS; kx++) sum += source[(y + ky) * width + x + kx] * kernel[ky * TAPS + kx];
                }
                target[y * width + x] = sum;
            }
        }
    }

    static void live(int[][] cells, int[][] next) {
        for (int y = 1; y < cells.length - 1; y++) {
            for (int x = 1; x < cells[y].length - 1; x++) {
                int neighbours = 0;
                for (int dy = -1; dy <= 1; dy++) {
                    for (int dx = -1; dx <= 1; dx++) {
                        if (dy != 0 || dx != 0) neighbours += cells[y + dy][x + dx];
                    }
                }
                next[y][x] = neighbours == 3 || neighbours == 2 && cells[y][x] == 1 ? 1 : 0;
            }
        }
    }

    static int difference(byte[] a, int aAt, byte[] b, int bAt, int width) {
        int sum = 0;
        for (int y = 0; y < BLOCK; y++) {
            for (int x = 0; x < BLOCK; x++) sum += Math.abs((a[aAt + y * width + x] & 0xff) - (b[bAt + y * width + x] & 0xff));
        }
        return sum;
    }

    int bestMatch(int at, int width) {
        int best = Integer.MAX_VALUE;
        for (int dy = -2; dy <= 2; dy++) {
            for (int dx = -2; dx <= 2; dx++) best = Math.min(best, difference(frame, at, reference, at + dy * width + dx, width));
        }
        return best;
    }

    long iteration() {
        long sum = 0;
        for (int round = 0; round < ROUNDS; round++) {
            convolve(image, kernel, blurred, SIZE, SIZE);
            live(cells, next);
            for (int i = round; i < blurred.length; i += 61) {
                sum = sum * 31 + Float.floatToRawIntBits(blurred[i]) + next[i / SIZE][i % SIZE];
            }
            for (int y = BLOCK; y < SIZE - BLOCK; y += BLOCK) {
                for (int x = BLOCK; x < SIZE - BLOCK; x += BLOCK) sum = sum * 31 + bestMatch(y * SIZE + x, SIZE);
            }
        }
        return sum;
    }

    // The measuring protocol: the same in every workload.
    public static void main(String[] args) throws Exception {
        double seconds = args.length > 0 ? Double.parseDouble(args[0]) : 10;
        SmallWindows workload = new SmallWindows();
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
