import java.util.Random;
import jdk.incubator.vector.ByteVector;
import jdk.incubator.vector.FloatVector;
import jdk.incubator.vector.IntVector;
import jdk.incubator.vector.LongVector;
import jdk.incubator.vector.VectorOperators;
import jdk.incubator.vector.VectorShape;
import jdk.incubator.vector.VectorSpecies;

/** The distances between embeddings: of floats, of quantized bytes, and of bits. */
final class Similarities {
    private static final VectorSpecies<Float> FLOATS = FloatVector.SPECIES_PREFERRED;
    private static final VectorSpecies<Integer> INTS = IntVector.SPECIES_PREFERRED;
    private static final VectorSpecies<Long> LONGS = LongVector.SPECIES_PREFERRED;
    private static final VectorSpecies<Byte> BYTES =
            VectorSpecies.of(byte.class, VectorShape.forBitSize(Math.max(64, INTS.vectorBitSize() / 4)));
    private static final int ROWS = 48, DIMENSIONS = 300;

    private static float dot(float[] a, float[] b) {
        FloatVector sum = FloatVector.zero(FLOATS);
        int i = 0;
        for (; i < FLOATS.loopBound(a.length); i += FLOATS.length()) {
            sum = FloatVector.fromArray(FLOATS, a, i).fma(FloatVector.fromArray(FLOATS, b, i), sum);
        }
        float result = sum.reduceLanes(VectorOperators.ADD);
        for (; i < a.length; i++) result += a[i] * b[i];
        return result;
    }

    private static float cosine(float[] a, float[] b) {
        FloatVector product = FloatVector.zero(FLOATS), normOfA = product, normOfB = product;
        for (int i = 0; i < a.length; i += FLOATS.length()) {
            var inside = FLOATS.indexInRange(i, a.length);
            FloatVector x = FloatVector.fromArray(FLOATS, a, i, inside), y = FloatVector.fromArray(FLOATS, b, i, inside);
            product = product.add(x.mul(y));
            normOfA = normOfA.add(x.mul(x));
            normOfB = normOfB.add(y.mul(y));
        }
        double norms = (double) normOfA.reduceLanes(VectorOperators.ADD) * normOfB.reduceLanes(VectorOperators.ADD);
        return (float) (product.reduceLanes(VectorOperators.ADD) / Math.sqrt(norms));
    }

    private static int squareDistance(byte[] a, byte[] b) {
        IntVector sum = IntVector.zero(INTS);
        for (int i = 0; i < BYTES.loopBound(a.length); i += INTS.length()) {
            var x = ByteVector.fromArray(BYTES, a, i).convertShape(VectorOperators.B2I, INTS, 0);
            var difference = x.sub(ByteVector.fromArray(BYTES, b, i).convertShape(VectorOperators.B2I, INTS, 0));
            sum = sum.add(difference.mul(difference));
        }
        return sum.reduceLanes(VectorOperators.ADD);
    }

    private static long hamming(long[] a, long[] b) {
        LongVector sum = LongVector.zero(LONGS);
        for (int i = 0; i < LONGS.loopBound(a.length); i += LONGS.length()) {
            LongVector bits = LongVector.fromArray(LONGS, a, i).lanewise(VectorOperators.XOR, LongVector.fromArray(LONGS, b, i));
            sum = sum.add(bits.lanewise(VectorOperators.BIT_COUNT));
        }
        return sum.reduceLanes(VectorOperators.ADD);
    }

    private static long dots(float[][] rows) {
        long sum = 0;
        for (float[] row : rows) sum += (long) dot(rows[0], row);
        return sum;
    }

    private static long cosines(float[][] rows) {
        long sum = 0;
        for (float[] row : rows) sum += Float.floatToIntBits(cosine(rows[0], row));
        return sum;
    }

    private static long distances(byte[][] rows) {
        long sum = 0;
        for (byte[] row : rows) sum += squareDistance(rows[0], row);
        return sum;
    }

    private static long hammings(long[][] rows) {
        long sum = 0;
        for (long[] row : rows) sum += hamming(rows[0], row);
        return sum;
    }

    public static void main(String[] args) throws Exception {
        Random random = new Random(3);
        float[][] floats = new float[ROWS][DIMENSIONS];
        byte[][] bytes = new byte[ROWS][DIMENSIONS];
        long[][] bits = new long[ROWS][];
        for (int row = 0; row < ROWS; row++) {
            // Whole numbers add up to the same in any order.
            for (int i = 0; i < DIMENSIONS; i++) floats[row][i] = random.nextInt(41) - 20;
            random.nextBytes(bytes[row]);
            bits[row] = random.longs(64).toArray();
        }
        new Harness(200)
                .part("dot_product", () -> dots(floats))
                .part("masked_cosine", () -> cosines(floats))
                .part("byte_distance", () -> distances(bytes))
                .part("hamming", () -> hammings(bits))
                .run(args);
    }
}
