import java.util.Arrays;

/** The hash codes of arrays, and identity hash codes. */
final class Hashes {
    public static void main(String[] args) throws Exception {
        Inputs inputs = new Inputs();
        byte[][] bytes = inputs.buffers();
        int[][] ints = inputs.intArrays();
        char[][] chars = Arrays.stream(inputs.texts()).map(String::toCharArray).toArray(char[][]::new);
        Object[] objects = new Object[256];
        Arrays.setAll(objects, i -> new Object());
        // Identity hash codes differ from run to run, so only their differences count.
        int[] identities = Arrays.stream(objects).mapToInt(Object::hashCode).toArray();
        Harness harness = new Harness(300);
        harness.part("bytes", () -> {
            long sum = 0;
            for (byte[] array : bytes) sum += Arrays.hashCode(array);
            return sum;
        });
        harness.part("chars", () -> {
            long sum = 0;
            for (char[] array : chars) sum += Arrays.hashCode(array);
            return sum;
        });
        harness.part("ints", () -> {
            long sum = 0;
            for (int[] array : ints) sum += Arrays.hashCode(array);
            return sum;
        });
        harness.part("identityHashCode", () -> {
            long sum = 0;
            for (int i = 0; i < objects.length; i++) sum += System.identityHashCode(objects[i]) - identities[i] + 1;
            return sum;
        });
        harness.part("objectHashCode", () -> {
            long sum = 0;
            for (int i = 0; i < objects.length; i++) sum += objects[i].hashCode() - identities[i] + 1;
            return sum;
        });
        harness.run(args);
    }
}
