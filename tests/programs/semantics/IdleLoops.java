// Checks the loops that are unrolled, scanned or jammed in vectors, and checks that are merged, at every length around
// a vector's, and when their arrays turn out to be the same, too short or null, or to hold NaNs and extreme numbers.
import java.util.Arrays;
import java.util.Random;

public class IdleLoops {
    static final int SIZE = 150;
    static long digest;

    static int indexOfLeast(float[] values, int from, int to) {
        int least = from;
        for (int i = from; i < to; i++) {
            if (values[i] < values[least]) least = i;
        }
        return least;
    }

    static int lastOfLargestOpen(int[] values, byte[] closed, int to) {
        int largest = Integer.MIN_VALUE, at = -1;
        for (int i = 0; i < to; i++) {
            if (closed[i] != 'z' && values[i] >= largest) {
                largest = values[i];
                at = i;
            }
        }
        return at;
    }

    static int firstApart(float[] a, float[] b, int shift, int to) {
        for (int i = 0; i < to; i++) {
            if (!(Math.abs(a[i] - b[i + shift]) <= 0.99f)) return i;
        }
        return -1;
    }

    static int commonLetters(byte[] a, byte[] b, int to) {
        int i = 0;
        while (i < to && (a[i] < 'a' ? a[i] + 32 : a[i]) == (b[i] | 32)) i++;
        return i;
    }

    /** A store may change the element that all later iterations add. */
    static void relax(int[] row, int[] other, int via, int to) {
        for (int j = 0; j < to; j++) {
            if (row[via] + other[j] < row[j]) row[j] = row[via] + other[j];
        }
    }

    static void convolve(float[] source, float[] kernel, float[] target, int from, int to) {
        for (int x = from; x < to; x++) {
            float sum = 0;
            for (int k = 0; k < kernel.length; k++) sum += source[x + k] * kernel[k];
            target[x] = sum;
        }
    }

    static int around(int[] values, int centre, int count) {
        int sum = 0;
        for (int round = 0; round < count; round++) {
            for (int i = centre - 1; i <= centre + 1; i++) sum = 3 * sum + values[i & 127];
        }
        return sum;
    }

    static void pull(float[] places, float[] out, int to) {
        for (int i = 0; i < to; i++) {
            float sum = 0, own = places[i];
            for (int j = 0; j < 12 + to % 7; j++) sum += own / (1 + Math.abs(places[j] - own));
            out[i] = sum;
        }
    }

    static double energy(float[] places, int to) {
        double energy = 0;
        for (int i = 0; i < to; i++) energy -= 1 / Math.sqrt(places[i]);
        return energy;
    }

    /** The stores ahead of the one that is out of bounds must happen. */
    static void putWord(byte[] bytes, int at, int word) {
        bytes[at] = (byte) word;
        bytes[at + 1] = (byte) (word >> 8);
        bytes[at + 2] = (byte) (word >> 16);
        bytes[at + 3] = (byte) (word >> 24);
    }

    static void see(long value) {
        digest = digest * 1_000_003 + value;
    }

    static void attempt(Runnable work) {
        try {
            work.run();
        } catch (RuntimeException thrown) {
            see(thrown.getClass().getName().length());
        }
    }

    /** {@code twist} 0 is the tame case. */
    static void round(int twist, Random random) {
        int to = twist == 1 ? random.nextInt(70) : twist == 2 ? SIZE + 1 : SIZE - 10 - random.nextInt(20);
        float[] floats = new float[SIZE];
        int[] ints = new int[SIZE];
        byte[] letters = new byte[SIZE], capitals = new byte[twist == 3 ? 77 : SIZE];
        for (int i = 0; i < SIZE; i++) {
            int bits = random.nextInt();
            boolean isExtreme = twist == 4 && bits % 29 == 0;
            floats[i] = isExtreme ? (bits < 0 ? Float.NaN : -0f) : (bits & 1023) / 1024f;
            ints[i] = isExtreme ? (bits < 0 ? Integer.MIN_VALUE : Integer.MAX_VALUE) : bits >>> 20;
            letters[i] = (byte) (isExtreme ? bits : 'a' + (bits >>> 8) % 26);
            if (i < capitals.length) capitals[i] = (byte) (letters[i] & (bits % 211 == 0 ? 0 : ~(bits & 32)));
        }
        float[] out = twist == 5 ? floats : twist == 6 ? null : new float[twist == 3 ? 90 : SIZE];
        int[] other = twist == 5 ? ints : random.ints(SIZE, 3000, 4000).toArray();
        int from = twist == 7 ? -1 : 0;
        attempt(() -> see(indexOfLeast(floats, from, to)));
        attempt(() -> see(lastOfLargestOpen(ints, twist == 6 ? null : letters, to)));
        attempt(() -> see(firstApart(floats, floats, twist == 7 ? Integer.MAX_VALUE : 3, to)));
        attempt(() -> see(commonLetters(capitals, letters, to)));
        attempt(() -> relax(ints, other, 40, to));
        attempt(() -> see(Double.doubleToLongBits(energy(floats, to))));
        attempt(() -> convolve(floats, Arrays.copyOf(floats, twist == 8 ? to % 6 : 3), out, from, to));
        attempt(() -> see(around(ints, twist == 7 ? Integer.MIN_VALUE : to, 20)));
        attempt(() -> pull(floats, out, Math.min(to, 40)));
        attempt(() -> putWord(letters, twist == 2 ? SIZE - 2 : twist == 7 ? Integer.MAX_VALUE - 1 : to, to * 0x01020304));
        see(Arrays.hashCode(out) + 31L * Arrays.hashCode(ints) + Arrays.hashCode(letters));
    }

    static int firstExtraBit(long[] bits, int[] allowed, int from, int to) {
        for (int i = from; i < to; i++) {
            if ((bits[i] & ~allowed[i]) != 0) return i;
        }
        return -1;
    }

    /** These scans are long enough to be aligned. They start at every place in a cache line, and end at every index. */
    static void longRuns(Random random) {
        for (int round = 0; round < 6000; round++) {
            long[] bits = new long[600 + random.nextInt(8)];
            bits[round % 600] = 1;
            see(firstExtraBit(bits, new int[bits.length], random.nextInt(20), bits.length - random.nextInt(20)));
        }
    }

    public static void main(String[] args) {
        Random random = new Random(11);
        longRuns(random);
        for (int i = 0; i < 2000; i++) round(0, random);
        for (int twist : new int[] {1, 4, 5, 8, 3, 2, 7, 6}) {
            for (int i = 0; i < 80; i++) round(twist, random);
            for (int i = 0; i < 80; i++) round(0, random);
            System.out.println(twist + ": " + digest);
        }
    }
}
