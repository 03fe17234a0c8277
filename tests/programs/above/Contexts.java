import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.function.IntUnaryOperator;

/**
 * Warms a method up with five operators and both of its paths, and then uses only a sixth and one path. The first line
 * of input makes it take the other path a few times, and the second for good. It fails if a result is wrong.
 */
public class Contexts {
    private static final int[] DATA = new int[4096];
    private static final int RARE_CALLS = 8;
    private static final long NANOS_BETWEEN_RARE_CALLS = 200_000_000;
    private static volatile int lines;
    private static volatile boolean isDone;

    private static final class Tripler implements IntUnaryOperator {
        @Override
        public int applyAsInt(int x) {
            return 3 * x;
        }
    }

    static int sum(IntUnaryOperator operator, boolean isNegated) {
        int sum = 0;
        for (int it : DATA) sum += operator.applyAsInt(it);
        return isNegated ? -sum : sum;
    }

    private static void request(IntUnaryOperator operator, boolean isNegated, int expected) {
        if (sum(operator, isNegated) != (isNegated ? -expected : expected)) throw new AssertionError("sum");
    }

    private static void listen() {
        try {
            while (System.in.read() >= 0) lines++;
            isDone = true;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public static void main(String[] args) {
        for (int i = 0; i < DATA.length; i++) DATA[i] = i * 31;
        int total = java.util.Arrays.stream(DATA).sum();
        IntUnaryOperator[] early = {x -> x, x -> x + 0, x -> x * 1, x -> x | 0, x -> x ^ 0};
        for (int i = 0; i < 3000; i++) request(early[i % early.length], i % 2 == 0, total);

        Thread.ofPlatform().daemon().start(Contexts::listen);
        IntUnaryOperator tripler = new Tripler();
        int rareCalls = 0;
        long nextRareCall = System.nanoTime();
        while (!isDone) {
            boolean isRare = lines == 1 && rareCalls < RARE_CALLS && System.nanoTime() - nextRareCall > 0;
            request(tripler, isRare || lines > 1, 3 * total);
            if (isRare) {
                nextRareCall = System.nanoTime() + NANOS_BETWEEN_RARE_CALLS;
                if (++rareCalls == RARE_CALLS) System.out.println("rare");
            }
        }
        System.out.println("done");
    }
}
