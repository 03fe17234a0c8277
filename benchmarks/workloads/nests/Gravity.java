import java.util.Arrays;
import java.util.Locale;
import java.util.Random;

/** Floating-point sums whose order must stay, of terms with divisions and square roots. */
public class Gravity {
    private static final int BODIES = 1000, STEPS = 4;
    private static final double SOFTENING = 1e-3;

    private final double[] x = new double[BODIES], y = new double[BODIES], z = new double[BODIES], mass = new double[BODIES];
    private final double[] pull = new double[BODIES];
    private final float[] observed = new float[20_000], expected = new float[20_000];

    Gravity() {
        Random random = new Random(21);
        for (int i = 0; i < BODIES; i++) {
            x[i] = random.nextDouble();
            y[i] = random.nextDouble();
            z[i] = random.nextDouble();
            mass[i] = 0.5 + random.nextDouble();
        }
        for (int i = 0; i < observed.length; i++) {
            observed[i] = random.nextInt(1000);
            expected[i] = 1 + random.nextInt(1000);
        }
    }

    void accelerate() {
        for (int i = 0; i < x.length; i++) {
            double ax = 0, ay = 0, az = 0;
            for (int j = 0; j < x.length; j++) {
                double dx = x[j] - x[i], dy = y[j] - y[i], dz = z[j] - z[i];
                double squared = dx * dx + dy * dy + dz * dz + SOFTENING;
                double scale = mass[j] / (squared * Math.sqrt(squared));
                ax += dx * scale;
                ay += dy * scale;
                az += dz * scale;
            }
            pull[i] = ax + 2 * ay + 3 * az;
        }
    }

    double potential() {
        double energy = 0;
        for (int i = 0; i < x.length; i++) {
            for (int j = i + 1; j < x.length; j++) {
                double dx = x[j] - x[i], dy = y[j] - y[i], dz = z[j] - z[i];
                energy -= mass[i] * mass[j] / Math.sqrt(dx * dx + dy * dy + dz * dz);
            }
        }
        return energy;
    }

    static float residuals(float[] observed, float[] expected, float bias) {
        float sum = 0;
        for (int i = 0; i < observed.length; i++) sum += (observed[i] - bias) / (float) Math.sqrt(expected[i]);
        return sum;
    }

    long iteration() {
        long sum = 0;
        for (int step = 0; step < STEPS; step++) {
            accelerate();
            for (double value : pull) sum = sum * 31 + Double.doubleToRawLongBits(value);
            sum = sum * 31 + Double.doubleToRawLongBits(potential());
            for (int bias = 0; bias < 25; bias++) sum = sum * 31 + Float.floatToRawIntBits(residuals(observed, expected, bias));
        }
        return sum;
    }

    // The measuring protocol: the same in every workload.
    public static void main(String[] args) throws Exception {
        double seconds = args.length > 0 ? Double.parseDouble(args[0]) : 10;
        Gravity workload = new Gravity();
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
