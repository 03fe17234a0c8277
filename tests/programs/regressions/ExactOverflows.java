/** An eighth of the sums overflow, and the exception is caught at once. */
public class ExactOverflows {
    private static ArithmeticException latest;

    static long sum(int[] data) {
        long sum = 0;
        for (int it : data) {
            try {
                sum += Math.addExact(it, 1 << 29);
            } catch (ArithmeticException e) {
                latest = e;
                sum--;
            }
        }
        return sum;
    }

    public static void main(String[] args) {
        int[] data = new java.util.Random(1).ints(64).toArray();
        long total = 0;
        for (int round = 0; round < 30_000; round++) total += sum(data);
        System.out.println(total);
        System.err.println(latest.getMessage());
    }
}
