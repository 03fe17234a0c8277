import java.util.Arrays;

/** A vector loop reads each element once too, be it summed, stored, used as an index or kept after the loop. */
public class RacyElements {
    static final int SIZE = 200;
    static final int[] TABLE = new int[8];
    static int turn;

    static long copyAndSum(int[] from, int[] to) {
        long sum = 0;
        for (int i = 0; i < from.length; i++) {
            int value = from[i];
            to[i] = value + 1;
            sum += value;
        }
        return sum;
    }

    static int lookUp(int[] indices) {
        int sum = 0;
        for (int index : indices) sum += index >= 0 && index < TABLE.length ? TABLE[index] : 1;
        return sum;
    }

    static int copyPairs(int[] from, int[] to) {
        int last = 0;
        for (int i = 0; i < from.length - 1; i += 2) {
            last = from[i];
            to[i] = last * 3;
            to[i + 1] = from[i + 1] * 3;
        }
        return last;
    }

    static void copyTwice(long[] from, long[] first, long[] second) {
        for (int i = 0; i < from.length / 4; i++) {
            long a = from[4 * i], b = from[4 * i + 1], c = from[4 * i + 2], d = from[4 * i + 3];
            first[4 * i] = a;
            first[4 * i + 1] = b;
            first[4 * i + 2] = c;
            first[4 * i + 3] = d;
            second[4 * i] = a;
            second[4 * i + 1] = b;
            second[4 * i + 2] = c;
            second[4 * i + 3] = d;
        }
    }

    public static void main(String[] args) throws Exception {
        Arrays.fill(TABLE, 1);
        int[] shared = new int[SIZE], copy = new int[SIZE];
        long[] longs = new long[SIZE], first = new long[SIZE], second = new long[SIZE];
        Runnable disturb = () -> {
            int value = (turn++ & 1) == 0 ? 3 : 200_000_000;
            for (int i = 0; i < SIZE; i += 6) longs[i] = shared[i] = value;
        };
        Race.run(6_000, disturb, () -> {
            copyTwice(longs, first, second);
            if (!Arrays.equals(first, second)) return false;
            long rest = copyAndSum(shared, copy);
            for (int each : copy) rest -= each - 1;
            return rest == 0 && lookUp(shared) == SIZE && copyPairs(shared, copy) * 3 == copy[SIZE - 2];
        });
    }
}
