import java.util.Arrays;

/** Filling and zeroing arrays. */
final class ArrayFill {
    public static void main(String[] args) throws Exception {
        byte[] bytes = new byte[4096];
        char[] chars = new char[4096];
        int[] ints = new int[4096];
        long[] longs = new long[4096];
        long[][] kept = new long[1][];
        Harness harness = new Harness(300);
        harness.part("bytes", () -> {
            long sum = 0;
            for (int length : Inputs.LENGTHS) {
                Arrays.fill(bytes, 0, length, (byte) length);
                sum += bytes[length / 2];
            }
            return sum;
        });
        harness.part("chars", () -> {
            long sum = 0;
            for (int length : Inputs.LENGTHS) {
                Arrays.fill(chars, 0, length, (char) length);
                sum += chars[length / 2];
            }
            return sum;
        });
        harness.part("ints", () -> {
            long sum = 0;
            for (int length : Inputs.LENGTHS) {
                Arrays.fill(ints, 0, length, length);
                sum += ints[length / 2];
            }
            return sum;
        });
        harness.part("longs", () -> {
            long sum = 0;
            for (int length : Inputs.LENGTHS) {
                Arrays.fill(longs, 0, length, length);
                sum += longs[length / 2];
            }
            return sum;
        });
        harness.part("zeroing", () -> {
            long sum = 0;
            for (int length : Inputs.LENGTHS) {
                kept[0] = new long[length];
                sum += kept[0][length / 2] + kept[0].length;
            }
            return sum;
        });
        harness.run(args);
    }
}
