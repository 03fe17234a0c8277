import java.util.Random;

/** Divisions by a loop's invariant: every power of two and its neighbours, at the multiples where a quotient changes. */
public class Divisions {
    static int quotients(int[] values, int divisor, int[] out) {
        for (int i = 0; i < values.length; i++) out[i] = values[i] / divisor;
        return java.util.Arrays.hashCode(out);
    }

    static int remainders(int[] values, int divisor) {
        int digest = 0;
        for (int value : values) digest = Integer.rotateLeft(digest, 5) ^ value % divisor;
        return digest;
    }

    /** The loop may never divide, so a zero must not throw. */
    static int unlessZero(int[] values, int divisor, int rows) {
        int digest = 0;
        for (int row = 0; row < rows; row++) {
            for (int value : values) digest = digest * 31 + (divisor == 0 ? value : (value + row) / divisor);
        }
        return digest;
    }

    static long round(Random random, int divisor) {
        int[] values = random.ints(48).toArray();
        for (int i = 0; i < 36 && divisor != 0; i += 3) {
            int near = i == 0 ? Integer.MAX_VALUE : i == 3 ? Integer.MIN_VALUE : values[i] >> i;
            for (int step = 0; step < 3; step++) values[i + step] = near - near % divisor + step - 1;
        }
        values[46] = Integer.MIN_VALUE;
        values[47] = Integer.MAX_VALUE;
        long digest = unlessZero(values, divisor, 3);
        try {
            digest = digest * 31 + quotients(values, divisor, new int[values.length]);
            return digest * 31 + remainders(values, divisor);
        } catch (ArithmeticException thrown) {
            return digest;
        }
    }

    public static void main(String[] args) {
        Random random = new Random(3);
        long digest = 0;
        for (int pass = 0; pass < 3; pass++) {
            for (int i = 0; i < 4000; i++) digest = digest * 31 + round(random, random.nextInt() >> i | 1 << i % 3);
            for (int bit = 0; bit < 32; bit++) {
                for (int step = -1; step <= 1; step++) {
                    int divisor = (1 << bit) + step;
                    if (divisor != 0) digest = digest * 31 + round(random, divisor) + round(random, -divisor);
                }
            }
            System.out.println(digest + round(random, 0));
        }
    }
}
