/** One method for each thing that {@code lanner explain} shows. */
public class Explained {
    static int total(int[] values) {
        int sum = 0;
        for (int i = 0; i < values.length; i++) {
            sum += values[i] * 12345;
        }
        return sum;
    }

    static double ordered(double[] values) {
        double product = 1;
        for (int i = 0; i < values.length; i++) product *= values[i];
        return product;
    }

    static int caller(int x) {
        return small(x) + excluded(x);
    }

    static int small(int x) {
        return x + 1;
    }

    static int excluded(int x) {
        return x - 1;
    }

    static int surprised(int x) {
        if (x < 0) {
            return excluded(x);
        }
        return x;
    }

    static int tiny(int x) {
        return x;
    }

    static int calling(int[] values) {
        int sum = 0;
        for (int value : values) sum += excluded(value);
        return sum;
    }

    public static void main(String[] args) {
        int[] ints = new int[200];
        double[] doubles = new double[200];
        for (int i = 0; i < 60_000; i++) {
            total(ints);
            ordered(doubles);
            caller(i);
            surprised(i < 30_000 ? i : -(i & 1));
            tiny(i);
            calling(ints);
        }
    }
}
