package app;

/** Three methods that, under -Xbatch, are compiled one after the other. */
final class Hot {
    /** Enough to compile each method, and too few to compile the loops that call them. */
    private static final int CALLS = 18_000;

    static int first(int x) {
        return x * 31 + 7;
    }

    static int second(int x) {
        return (x ^ x >>> 7) + 11;
    }

    static int third(int x) {
        return (x << 3) - x + 13;
    }

    static int warmUp() {
        return last(start());
    }

    private static int start() {
        int x = 1;
        for (int i = 0; i < CALLS; i++) x = first(x);
        for (int i = 0; i < CALLS; i++) x = second(x);
        return x;
    }

    private static int last(int x) {
        for (int i = 0; i < CALLS; i++) x = third(x);
        return x;
    }

    /** Given an argument, it waits for the end of its input before the third method. */
    public static void main(String[] args) throws java.io.IOException {
        int x = start();
        if (args.length > 0) System.in.readAllBytes();
        System.out.println(last(x));
    }
}
