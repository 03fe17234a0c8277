import java.util.Arrays;

/** Sorting arrays of primitives. */
final class ArraySort {
    public static void main(String[] args) throws Exception {
        Inputs inputs = new Inputs();
        int[][] ints = inputs.intArrays();
        long[][] longs = Arrays.stream(Inputs.LENGTHS).mapToObj(n -> inputs.random.longs(n).toArray()).toArray(long[][]::new);
        double[][] doubles = Arrays.stream(Inputs.LENGTHS).mapToObj(n -> inputs.random.doubles(n).toArray()).toArray(double[][]::new);
        Harness harness = new Harness(5);
        harness.part("ints", () -> {
            long sum = 0;
            for (int[] array : ints) {
                int[] copy = array.clone();
                Arrays.sort(copy);
                sum += copy[copy.length / 3];
            }
            return sum;
        });
        harness.part("longs", () -> {
            long sum = 0;
            for (long[] array : longs) {
                long[] copy = array.clone();
                Arrays.sort(copy);
                sum += copy[copy.length / 3];
            }
            return sum;
        });
        harness.part("doubles", () -> {
            long sum = 0;
            for (double[] array : doubles) {
                double[] copy = array.clone();
                Arrays.sort(copy);
                sum += Double.doubleToLongBits(copy[copy.length / 3]);
            }
            return sum;
        });
        harness.run(args);
    }
}
