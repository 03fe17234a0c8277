import java.io.IOException;

/**
 * Makes C2 lose a guess in each method, and compile it again. What C2's second code then meets leaves no count in the
 * profile. Once the input has ended, it all happens again.
 */
public class LostGuesses {
    private static final int CALLS = 30_000;

    private interface Marked {}

    private static final class First implements Marked {}

    private static final class Second implements Marked {}

    private static final class Third implements Marked {}

    private static final Object[] OBJECTS = {new First(), new Second(), new Third()};
    private static final int[][] ARRAYS = {{1}, {}, {}};
    private static final int[] DIVISORS = {1, 0, 0};
    private static final Object[][] TARGETS = {new Object[1], new String[1], new CharSequence[1]};

    static int choose(int key) {
        return inlinedSwitch(key) + 1;
    }

    private static int inlinedSwitch(int key) {
        return switch (key) {
            case 0 -> 10;
            case 1 -> 21;
            case 2 -> 32;
            default -> 43;
        };
    }

    static int test(Object object) {
        return object instanceof Marked ? 1 : 0;
    }

    static int load(int[] array) {
        try {
            return array[0];
        } catch (ArrayIndexOutOfBoundsException empty) {
            return -1;
        }
    }

    static int divide(int divisor) {
        try {
            return 100 / divisor;
        } catch (ArithmeticException zero) {
            return -1;
        }
    }

    static void store(Object[] array) {
        array[0] = "text";
    }

    /** Each method meets this many kinds of argument. */
    private static long work(int kinds) {
        long sum = 0;
        for (int i = 0; i < CALLS; i++) {
            int kind = i % kinds;
            sum += choose(kind) + test(OBJECTS[kind]) + load(ARRAYS[kind]) + divide(DIVISORS[kind]);
            store(TARGETS[kind]);
        }
        return sum;
    }

    public static void main(String[] args) throws IOException {
        for (int kinds = 1; kinds <= 3; kinds++) System.out.println(work(kinds));
        System.out.println("-- warm");
        System.in.readAllBytes();
        System.out.println(work(3));
    }
}
