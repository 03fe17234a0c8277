import java.io.IOException;
import java.util.function.BooleanSupplier;

/** Runs a check while another thread disturbs its data, and prints how often it saw what Java forbids. */
final class Race {
    private static final long NANOS = 1_000_000_000L;

    private static volatile boolean isOver;

    private Race() {}

    /** The warm-up disturbs in between, so that the compiled code has every path. */
    static void run(int warmUps, Runnable disturb, BooleanSupplier holds) throws IOException, InterruptedException {
        for (int i = 0; i < warmUps; i++) {
            disturb.run();
            holds.getAsBoolean();
        }
        System.out.println("-- warm");
        System.in.readAllBytes();

        Thread other = new Thread(() -> {
            while (!isOver) disturb.run();
        });
        other.setDaemon(true);
        other.start();
        long violations = 0;
        for (long end = System.nanoTime() + NANOS; System.nanoTime() < end; ) {
            if (!holds.getAsBoolean()) violations++;
        }
        isOver = true;
        other.join();
        System.out.println(violations + " violations");
    }
}
