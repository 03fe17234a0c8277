import java.io.IOException;

/** For each byte of input, prints the nanoseconds that a virtual thread's switch takes. */
public final class Yields {
    private static final int SWITCHES = 100_000;

    private Yields() {}

    public static void main(String[] arguments) throws IOException, InterruptedException {
        while (System.in.read() >= 0) {
            long start = System.nanoTime();
            Thread.ofVirtual().start(() -> {
                for (int i = 0; i < SWITCHES; i++) Thread.yield();
            }).join();
            System.out.println((double) (System.nanoTime() - start) / SWITCHES);
        }
    }
}
