import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.function.IntConsumer;

/** Keeps methods hot until the test has seen Lanner's code installed, since C2's has some of the same faults. */
final class Warmup {
    private static volatile boolean isInputClosed;

    private Warmup() {}

    /** Runs at least as many rounds as the property {@code rounds} says, and until the input ends. */
    static void run(IntConsumer round) {
        Thread.ofPlatform().daemon().start(Warmup::awaitEndOfInput);
        int least = Integer.getInteger("rounds", 0);
        for (long count = 0; count < least || !isInputClosed; count++) round.accept((int) count & Integer.MAX_VALUE);
    }

    private static void awaitEndOfInput() {
        try {
            System.in.readAllBytes();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        isInputClosed = true;
    }
}
