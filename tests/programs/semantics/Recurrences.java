// Checks the hashes and sums of sums that run in lanes: at every length around a vector's and a strip's, from any start,
// and when the array is too short or null.
import java.util.Random;
import java.util.function.LongSupplier;

public class Recurrences {
    static long digest;

    static int polynomial(byte[] bytes, int from, int to) {
        int hash = 17;
        for (int i = from; i < to; i++) hash = 31 * hash + bytes[i];
        return hash;
    }

    static long shifted(char[] chars, int from, int to) {
        long hash = 5381;
        for (int i = from; i <= to; i++) hash = chars[i] + (hash << 6) + (hash << 48) - hash;
        return hash;
    }

    static long fletcher(byte[] bytes, int from, int count) {
        int low = 1, high = -1;
        for (int i = 0; i < count; i++) {
            low += bytes[from++] & 0xff;
            high += low;
        }
        return (long) high << 32 ^ low + from;
    }

    /** Each variable needs the other's old value. */
    static int crossed(int[] left, int[] right, int from, int to) {
        int first = from, second = to;
        for (int i = from; i < to; i++) {
            int old = first;
            first = left[i] - 2 * second + from;
            second = -old + second + (right[i + 1] >>> 3);
        }
        return first * 7 + second;
    }

    static long ofTwoWidths(int[] ints, double[] doubles, int from, int to) {
        long wide = -1;
        int alternating = 3;
        for (int i = from; i < to; i++) {
            wide = wide * 0x9E3779B97F4A7C15L + Double.doubleToLongBits(doubles[i] * ints[i]);
            alternating = ints[i] - alternating;
        }
        return wide + alternating;
    }

    /** The sum wraps before it is widened, so this is not linear. */
    static long widened(int[] ints, int from, int to) {
        int low = 0;
        long high = 0;
        for (int i = from; i < to; i++) {
            low += ints[i];
            high += low;
        }
        return high;
    }

    static void see(LongSupplier work) {
        try {
            digest = digest * 1_000_003 + work.getAsLong();
        } catch (RuntimeException thrown) {
            digest = digest * 1_000_003 + thrown.getClass().getName().length();
        }
    }

    static void round(byte[] bytes, char[] chars, int[] ints, double[] doubles, int from, int to) {
        see(() -> polynomial(bytes, from, to));
        see(() -> shifted(chars, from, to));
        see(() -> fletcher(bytes, from, to - from));
        see(() -> crossed(ints, ints, from, to));
        see(() -> ofTwoWidths(ints, doubles, from, to));
        see(() -> widened(ints, from, to));
    }

    public static void main(String[] args) {
        Random random = new Random(5);
        int size = 17_000;
        byte[] bytes = new byte[size];
        random.nextBytes(bytes);
        int[] ints = random.ints(size).toArray();
        double[] doubles = random.doubles(size).toArray();
        char[] chars = new char[size];
        for (int i = 0; i < size; i++) chars[i] = (char) ints[i];

        for (int i = 0; i < 1500; i++) round(bytes, chars, ints, doubles, i % 9, 100 + i % 50);
        System.out.println("usual " + digest);
        for (int around : new int[] {35, 8192, 16_384}) {
            for (int count = around - 37; count < around + 35; count++) round(bytes, chars, ints, doubles, 3, 3 + count);
            System.out.println(around + ": " + digest);
        }
        for (int to = size - 2; to <= size + 1; to++) round(bytes, chars, ints, doubles, to - 64, to);
        round(bytes, chars, ints, doubles, -1, 100);
        round(null, null, null, null, 0, 100);
        round(bytes, chars, ints, doubles, Integer.MAX_VALUE - 64, Integer.MAX_VALUE);
        for (int i = 0; i < 300; i++) round(bytes, chars, ints, doubles, i % 9, 100 + i % 50);
        System.out.println("out of bounds " + digest);
    }
}
