package k;

/** Methods that `lanner compile` refuses, or that only fail as they run. The tests name lines of this file. */
public final class Refused {
    private static final int[] SEEDED = {new java.util.Random().nextInt()};
    private static int counter;

    static int prints(int a) {
        int b = a + 1;
        System.out.println(b);
        return b;
    }

    static int allocates(int a) {
        return helper(a) + 1;
    }

    private static int helper(int a) {
        return new StringBuilder().append(a).length();
    }

    static double random() {
        return Math.random();
    }

    static int counts() {
        return counter++;
    }

    static int seeded() {
        return SEEDED[0];
    }

    static int catches(int a) {
        try {
            return 1 / a;
        } catch (ArithmeticException e) {
            return -1;
        }
    }

    static int text(String s) {
        return s.length();
    }

    int instance() {
        return 1;
    }

    static int endless(int n) {
        return endless(n + 1) ^ endless(n + 2);
    }

    static boolean identity(int n) {
        Exception a = new Exception();
        return a == (n > 0 ? a : new Exception());
    }

    static native int foreign();

    static int other() {
        return Other.value();
    }

    static final class Other {
        static int value() {
            return 0x7abc;
        }
    }
}
