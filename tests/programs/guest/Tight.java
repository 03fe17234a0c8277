/** Keeps the given megabytes alive, and makes garbage as it works. Prints the kilobytes by which its heap has grown. */
public final class Tight {
    private static final int CHUNK = 16 << 10;
    private static Object garbage;
    private static byte[][] live;

    private Tight() {}

    private static long usedKilobytes() {
        System.gc();
        return (Runtime.getRuntime().totalMemory() - Runtime.getRuntime().freeMemory()) >> 10;
    }

    public static void main(String[] arguments) {
        live = new byte[(Integer.parseInt(arguments[0]) << 20) / CHUNK][CHUNK - 16];
        Work.once();
        long before = usedKilobytes();
        System.out.println("ready");
        while (!Work.isStepDue()) {
            Work.once();
            garbage = new byte[16];
        }
        System.out.println(usedKilobytes() - before);
    }
}
