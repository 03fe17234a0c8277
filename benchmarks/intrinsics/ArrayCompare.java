import java.nio.ByteBuffer;
import java.util.Arrays;

/** Equality, order and the first difference of arrays. */
final class ArrayCompare {
    public static void main(String[] args) throws Exception {
        Inputs inputs = new Inputs();
        byte[][] bytes = inputs.buffers();
        int[][] ints = inputs.intArrays();
        // Half of the pairs differ, in their last element.
        byte[][] otherBytes = Arrays.stream(bytes).map(byte[]::clone).toArray(byte[][]::new);
        int[][] otherInts = Arrays.stream(ints).map(int[]::clone).toArray(int[][]::new);
        char[][] chars = Arrays.stream(inputs.texts()).map(String::toCharArray).toArray(char[][]::new);
        char[][] otherChars = Arrays.stream(chars).map(char[]::clone).toArray(char[][]::new);
        for (int i = 0; i < bytes.length; i += 2) {
            int last = bytes[i].length - 1;
            otherBytes[i][last]++;
            otherInts[i][last]++;
            otherChars[i][last]++;
        }
        Harness harness = new Harness(500);
        harness.part("equalsBytes", () -> {
            long sum = 0;
            for (int i = 0; i < bytes.length; i++) sum += Arrays.equals(bytes[i], otherBytes[i]) ? i : -1;
            return sum;
        });
        harness.part("equalsChars", () -> {
            long sum = 0;
            for (int i = 0; i < bytes.length; i++) sum += Arrays.equals(chars[i], otherChars[i]) ? i : -1;
            return sum;
        });
        harness.part("equalsInts", () -> {
            long sum = 0;
            for (int i = 0; i < bytes.length; i++) sum += Arrays.equals(ints[i], otherInts[i]) ? i : -1;
            return sum;
        });
        harness.part("mismatch", () -> {
            long sum = 0;
            for (int i = 0; i < bytes.length; i++) sum += Arrays.mismatch(bytes[i], otherBytes[i]);
            return sum;
        });
        harness.part("compare", () -> {
            long sum = 0;
            for (int i = 0; i < bytes.length; i++) sum += Arrays.compare(ints[i], otherInts[i]);
            return sum;
        });
        harness.part("buffers", () -> {
            long sum = 0;
            for (int i = 0; i < bytes.length; i++) {
                sum += ByteBuffer.wrap(bytes[i]).mismatch(ByteBuffer.wrap(otherBytes[i]));
            }
            return sum;
        });
        harness.run(args);
    }
}
