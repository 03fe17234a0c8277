import java.util.Random;
import jdk.incubator.vector.DoubleVector;
import jdk.incubator.vector.FloatVector;
import jdk.incubator.vector.VectorMask;
import jdk.incubator.vector.VectorOperators;
import jdk.incubator.vector.VectorSpecies;

/** Floating-point kernels: a product of matrices, a filter, a fractal, and an activation from the maths library. */
final class Numerics {
    private static final VectorSpecies<Float> FLOATS = FloatVector.SPECIES_PREFERRED;
    private static final VectorSpecies<Double> DOUBLES = DoubleVector.SPECIES_PREFERRED;
    private static final int SIZE = 64;

    private static long multiply(float[] a, float[] b, float[] product) {
        for (int row = 0; row < SIZE; row += 2) {
            for (int column = 0; column < SIZE; column += FLOATS.length()) {
                FloatVector upper = FloatVector.zero(FLOATS), lower = upper;
                for (int k = 0; k < SIZE; k++) {
                    FloatVector factors = FloatVector.fromArray(FLOATS, b, k * SIZE + column);
                    upper = factors.fma(FloatVector.broadcast(FLOATS, a[row * SIZE + k]), upper);
                    lower = factors.fma(FloatVector.broadcast(FLOATS, a[row * SIZE + SIZE + k]), lower);
                }
                upper.intoArray(product, row * SIZE + column);
                lower.intoArray(product, row * SIZE + SIZE + column);
            }
        }
        return Float.floatToIntBits(product[777]);
    }

    private static long smooth(float[] signal, float[] taps, float[] out) {
        for (int i = 0; i < FLOATS.loopBound(signal.length - taps.length); i += FLOATS.length()) {
            FloatVector sum = FloatVector.zero(FLOATS);
            for (int tap = 0; tap < taps.length; tap++) sum = sum.add(FloatVector.fromArray(FLOATS, signal, i + tap).mul(taps[tap]));
            sum.max(-1f).min(1f).intoArray(out, i);
        }
        return Float.floatToIntBits(out[555]);
    }

    private static long mandelbrot() {
        long total = 0;
        for (int row = 0; row < 8; row++) {
            for (int column = 0; column < SIZE; column += DOUBLES.length()) {
                DoubleVector startX = DoubleVector.broadcast(DOUBLES, column).addIndex(1).mul(2.5 / SIZE).sub(2);
                DoubleVector x = DoubleVector.zero(DOUBLES), y = x;
                for (int step = 0; step < 50; step++) {
                    VectorMask<Double> stays = x.mul(x).add(y.mul(y)).lt(4);
                    if (!stays.anyTrue()) break;
                    total += stays.trueCount();
                    DoubleVector nextX = x.mul(x).sub(y.mul(y)).add(startX);
                    y = y.blend(x.mul(y).mul(2).add(row / 8.0), stays);
                    x = x.blend(nextX, stays);
                }
            }
        }
        return total;
    }

    private static long activate(float[] values, float[] out) {
        for (int i = 0; i < FLOATS.loopBound(values.length); i += FLOATS.length()) {
            FloatVector x = FloatVector.fromArray(FLOATS, values, i);
            x.div(x.neg().lanewise(VectorOperators.EXP).add(1)).intoArray(out, i);
        }
        // The last digits depend on whether the library ran.
        return Math.round(out[100] * 10);
    }

    public static void main(String[] args) throws Exception {
        Random random = new Random(6);
        float[] a = new float[SIZE * SIZE], b = new float[SIZE * SIZE], out = new float[SIZE * SIZE], taps = new float[9];
        for (float[] array : new float[][] {a, b, taps}) {
            for (int i = 0; i < array.length; i++) array[i] = (float) random.nextGaussian();
        }
        new Harness(100)
                .part("matrices", () -> multiply(a, b, out))
                .part("filter", () -> smooth(a, taps, out))
                .part("mandelbrot", () -> mandelbrot())
                .part("activation", () -> activate(a, out))
                .run(args);
    }
}
