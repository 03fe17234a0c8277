/** Counting, reordering and gathering bits, and unsigned arithmetic. */
final class Bits {
    public static void main(String[] args) throws Exception {
        long[] values = new Inputs().random.longs(512).map(it -> it >>> (it & 31) | 1L << 20).toArray();
        Harness harness = new Harness(200);
        harness.part("bitCount", () -> {
            long sum = 0;
            for (long value : values) sum += Long.bitCount(value) + Integer.bitCount((int) value);
            return sum;
        });
        harness.part("zeros", () -> {
            long sum = 0;
            for (long value : values) {
                sum += Long.numberOfLeadingZeros(value) + Integer.numberOfTrailingZeros((int) value);
            }
            return sum;
        });
        harness.part("reverseBytes", () -> {
            long sum = 0;
            for (long value : values) sum += Long.reverseBytes(value) + Integer.reverseBytes((int) value);
            return sum;
        });
        harness.part("reverse", () -> {
            long sum = 0;
            for (long value : values) sum += Long.reverse(value) + Integer.reverse((int) value);
            return sum;
        });
        harness.part("rotate", () -> {
            long sum = 0;
            for (long value : values) sum += Long.rotateLeft(sum ^ value, 13);
            return sum;
        });
        harness.part("compress", () -> {
            long sum = 0;
            for (long value : values) sum += Long.compress(sum, value) + Long.expand(value, value);
            return sum;
        });
        harness.part("unsigned", () -> {
            long sum = 0;
            for (long value : values) sum += Long.divideUnsigned(-value, value) + Long.compareUnsigned(value, sum);
            return sum;
        });
        harness.part("floatBits", () -> {
            long sum = 0;
            for (long value : values) sum += Float.floatToIntBits(value) + Double.doubleToLongBits(value);
            return sum;
        });
        harness.part("halfFloats", () -> {
            long sum = 0;
            for (long value : values) sum += Float.floatToFloat16(Float.float16ToFloat((short) (value & 0x3fff)) * 3);
            return sum;
        });
        harness.run(args);
    }
}
