/** Prints the nanoseconds that a virtual thread's switch takes at best, once Lanner has had time to start. */
public final class Yields {
    private static final int SWITCHES = 200_000;
    private static final int ROUNDS = 60;

    private Yields() {}

    public static void main(String[] arguments) throws InterruptedException {
        long best = Long.MAX_VALUE;
        for (int round = 0; round < ROUNDS; round++) {
            long start = System.nanoTime();
            Thread.ofVirtual().start(() -> {
                for (int i = 0; i < SWITCHES; i++) Thread.yield();
            }).join();
            best = Math.min(best, System.nanoTime() - start);
        }
        System.out.println((double) best / SWITCHES);
    }
}
