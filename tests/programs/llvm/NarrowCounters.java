import java.util.Arrays;
import java.util.List;

/** Indices that wrap at different widths in one loop. The vectorizer checks only the widest (llvm-project 215690). */
public class NarrowCounters {
    static final int[] RING = new int[1024];
    static final int[] WEIGHTS = {3, 5, 7, 11};
    static final long[] LAST = new long[4];
    static final int[] BYSTANDER = new int[1024];
    static final int[] BYTES = new int[256];

    static int twoMasks(int n) {
        int sum = 0;
        for (int i = 0; i < n; i++) sum += RING[i & 1023] * WEIGHTS[i & 3];
        return sum;
    }

    static void storeUnderMask(int n) {
        for (int i = 0; i < n; i++) LAST[i & 3] = RING[i & 1023];
    }

    static int remainder(int n) {
        int sum = 0;
        for (int i = 0; i < n; i++) sum += RING[i % 1024] * WEIGHTS[i % 4];
        return sum;
    }

    static int cast(int n) {
        int sum = 0;
        for (int i = 0; i < n; i++) sum += RING[i & 1023] * BYTES[(byte) i & 0xff];
        return sum;
    }

    static int wrappingVariable(int n) {
        int sum = 0;
        for (int i = 0, slot = 0; i < n; i++, slot = (slot + 1) & 3) sum += RING[i & 1023] * WEIGHTS[slot & 3];
        return sum;
    }

    public static void main(String[] args) throws Exception {
        Arrays.setAll(RING, i -> i + 1);
        Arrays.setAll(BYTES, i -> 3 * i);
        Repeat.run(3000, () -> {
            storeUnderMask(400);
            return List.of(twoMasks(400), remainder(400), cast(400), wrappingVariable(400),
                    Arrays.toString(LAST), Arrays.hashCode(BYSTANDER));
        });
    }
}
