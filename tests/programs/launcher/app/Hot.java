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
        return warmUp(false);
    }

    private static int warmUp(boolean pauses) {
        int x = 1;
        for (int i = 0; i < CALLS; i++) x = first(x);
        if (pauses) awaitByte();
        for (int i = 0; i < CALLS; i++) x = second(x);
        if (pauses) awaitByte();
        for (int i = 0; i < CALLS; i++) x = third(x);
        if (pauses) awaitByte();
        return x;
    }

    private static void awaitByte() {
        try {
            System.in.read();
        } catch (java.io.IOException error) {
            throw new java.io.UncheckedIOException(error);
        }
    }

    /** Given an argument, it waits for a byte of input after each method. */
    public static void main(String[] args) {
        System.out.println(warmUp(args.length > 0));
    }
}
