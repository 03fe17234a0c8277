import java.util.Arrays;

/** System.arraycopy and Arrays.copyOf. */
final class ArrayCopy {
    public static void main(String[] args) throws Exception {
        Inputs inputs = new Inputs();
        byte[][] bytes = inputs.buffers();
        int[][] ints = inputs.intArrays();
        String[][] words = Arrays.stream(Inputs.LENGTHS).mapToObj(n -> inputs.words(n).split(" ")).toArray(String[][]::new);
        byte[] byteSink = new byte[5000];
        int[] intSink = new int[5000];
        String[] wordSink = new String[5000];
        Object[][] objects = Arrays.stream(words).map(it -> Arrays.copyOf(it, it.length, Object[].class)).toArray(Object[][]::new);
        Harness harness = new Harness(200);
        harness.part("bytes", () -> {
            long sum = 0;
            for (byte[] array : bytes) {
                System.arraycopy(array, 0, byteSink, 3, array.length);
                sum += byteSink[array.length + 2];
            }
            return sum;
        });
        harness.part("ints", () -> {
            long sum = 0;
            for (int[] array : ints) {
                System.arraycopy(array, 0, intSink, 1, array.length);
                sum += intSink[array.length];
            }
            return sum;
        });
        harness.part("overlapping", () -> {
            long sum = 0;
            for (int[] array : ints) {
                intSink[0] = array.length;
                System.arraycopy(intSink, 0, intSink, 1, array.length);
                sum += intSink[1];
            }
            return sum;
        });
        harness.part("references", () -> {
            long sum = 0;
            for (String[] array : words) {
                System.arraycopy(array, 0, wordSink, 0, array.length);
                sum += wordSink[array.length / 2].length();
            }
            return sum;
        });
        harness.part("checked", () -> {
            long sum = 0;
            for (Object[] array : objects) {
                System.arraycopy(array, 0, wordSink, 0, array.length);
                sum += wordSink[array.length / 2].length();
            }
            return sum;
        });
        harness.part("copyOf", () -> {
            long sum = 0;
            for (int[] array : ints) sum += Arrays.copyOf(array, array.length + 8)[array.length / 2];
            return sum;
        });
        harness.part("copyOfRange", () -> {
            long sum = 0;
            for (byte[] array : bytes) sum += Arrays.copyOfRange(array, array.length / 2, array.length)[0];
            return sum;
        });
        harness.part("copyOfReferences", () -> {
            long sum = 0;
            for (String[] array : words) sum += Arrays.copyOf(array, array.length + 8)[array.length / 2].length();
            return sum;
        });
        harness.run(args);
    }
}
