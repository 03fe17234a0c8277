import java.util.Arrays;

/**
 * Each iteration copies one vector's worth of elements, and the last of them is used after the loop. LLVM 22 narrows
 * the loop to one iteration a step, but still takes that value from four iterations (llvm-project 195729).
 */
public class LastOfFour {
    static long lastCopied;

    static long copy(long[] from, long[] to, int records) {
        long last = 0;
        for (int i = 0; i < records; i++) {
            last = from[4 * i + 3];
            to[4 * i] = from[4 * i];
            to[4 * i + 1] = from[4 * i + 1];
            to[4 * i + 2] = from[4 * i + 2];
            to[4 * i + 3] = last;
        }
        return last;
    }

    /** Here it is LLVM that makes the use after the loop, when it sinks the store to the field. */
    static void copyToField(long[] from, long[] to, int records) {
        for (int i = 0; i < records; i++) {
            long last = from[4 * i + 3];
            to[4 * i] = from[4 * i];
            to[4 * i + 1] = from[4 * i + 1];
            to[4 * i + 2] = from[4 * i + 2];
            to[4 * i + 3] = last;
            lastCopied = last;
        }
    }

    public static void main(String[] args) throws Exception {
        long[] from = new long[512], to = new long[512];
        Arrays.setAll(from, i -> i * 7919L);
        Repeat.run(1000, () -> {
            long hash = 0;
            for (int records = 96; records < 104; records++) {
                copyToField(from, to, records);
                hash = (hash * 31 + copy(from, to, records)) * 31 + lastCopied;
            }
            return hash;
        });
    }
}
