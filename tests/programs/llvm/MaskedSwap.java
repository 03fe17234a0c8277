import java.util.Arrays;

/**
 * An element is read and then overwritten under one condition. LLVM 22 folds the default value into the masked load,
 * and makes that load after the store (llvm-project 215453).
 */
public class MaskedSwap {
    static void take(int[] marks, int[] from, int[] to, int count) {
        for (int i = 0; i < count; i++) {
            int taken = 7;
            if (marks[i] > 0) {
                taken = from[i];
                from[i] = 0;
            }
            to[i] = taken;
        }
    }

    /** Here it is LLVM that moves the read into the branch. */
    static void takeEarly(int[] marks, int[] from, int[] to, int count) {
        for (int i = 0; i < count; i++) {
            int element = from[i], taken = 7;
            if (marks[i] > 0) {
                from[i] = 0;
                taken = element;
            }
            to[i] = taken;
        }
    }

    public static void main(String[] args) throws Exception {
        int[] marks = new int[200], from = new int[200], to = new int[200];
        Arrays.setAll(marks, i -> i % 3);
        Repeat.run(3000, () -> {
            Arrays.fill(from, 5);
            take(marks, from, to, 200);
            int taken = Arrays.hashCode(to);
            Arrays.fill(from, 6);
            takeEarly(marks, from, to, 200);
            return taken + " " + Arrays.hashCode(to);
        });
    }
}
