import java.util.Random;

/** The output is full long before the input ends, so the bounds check of the arm that is skipped would fail. */
final class SkippedArms {
    static int positions(int[] keys, int[] out) {
        int count = 0;
        for (int i = 0; i < keys.length; i++) {
            if (keys[i] < 0) out[count++] = i;
        }
        return count;
    }

    public static void main(String[] args) {
        Random random = new Random(3);
        int[] keys = new int[100];
        int wanted = 0;
        for (int i = 0; i < 70; i++) {
            keys[i] = random.nextInt();
            if (keys[i] < 0) wanted++;
        }
        long total = 0;
        for (int round = 0; round < 20_000; round++) total += positions(keys, new int[wanted]);
        System.out.println(total);
    }
}
