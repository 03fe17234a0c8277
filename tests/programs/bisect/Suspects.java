/** Five methods that are compiled one after the other. The argument says how a wrong result shows. */
final class Suspects {
    /** Enough to compile each method, and too few to compile the loops that call them. */
    private static final int CALLS = 9_000;
    private static final int[] DIGITS = {3, 1, 4, 1, 5, 9, 2, 6};

    static int first(int x) {
        return x * 31 + 7;
    }

    static int second(int x) {
        return (x << 3) - x + 13;
    }

    static int third(int x) {
        return (x ^ x >> 7) + 11;
    }

    static int fourth(int[] array, int index) {
        return array[index];
    }

    static int fifth(int x) {
        return x ^ 0x55;
    }

    public static void main(String[] args) throws InterruptedException {
        int x = 1;
        for (int i = 0; i < CALLS; i++) x = first(x);
        for (int i = 0; i < CALLS; i++) x = second(x);
        for (int i = 0; i < CALLS; i++) x += third(i);
        for (int i = 0; i < CALLS; i++) x += fourth(DIGITS, i & 7);
        for (int i = 0; i < CALLS; i++) x += fifth(i);
        System.out.println("warm");
        switch (args[0]) {
            case "hang" -> Thread.sleep(third(-1) == 11 ? 0 : Long.MAX_VALUE);
            case "clock" -> System.out.println(System.nanoTime());
            case "compiler" -> System.out.println(System.getProperty("jvmci.Compiler"));
            // Ends with an exception, unless the bounds check is lost.
            case "throw" -> fourth(DIGITS, DIGITS.length);
            default -> System.out.println(x);
        }
    }
}
