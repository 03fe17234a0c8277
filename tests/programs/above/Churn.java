import java.io.IOException;
import java.io.InputStream;
import java.lang.invoke.MethodHandles;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntUnaryOperator;

/**
 * Makes every kind of call from several threads, while classes come and go. It works until its input ends, and fails if
 * a result differs from the first, which the interpreter computed.
 */
public class Churn {
    private static volatile boolean isDone;

    private interface Shape {
        int sides(int salt);
    }

    private record Fixed(int count) implements Shape {
        @Override
        public int sides(int salt) {
            return count + salt;
        }
    }

    private record Pair(Shape first, Shape second) implements Shape {
        @Override
        public synchronized int sides(int salt) {
            return first.sides(salt) * 31 + second.sides(salt + 1);
        }
    }

    /** Each copy of this class is soon unloaded, with its code. */
    static final class Plugin implements IntUnaryOperator {
        @Override
        public int applyAsInt(int x) {
            return x * x + 1;
        }
    }

    private static Shape grow(int depth) {
        if (depth == 0) return new Fixed(3);
        if (depth == 1) return salt -> salt ^ 5;
        return new Pair(grow(depth - 1), grow(depth - 2));
    }

    /** Some of these arguments travel on the stack. */
    private static long mix(int a, long b, double c, Shape d, int e, int f, int g, long h, float i, int j) {
        if (a == 3) throw new IllegalStateException();
        return a + 3 * b + (long) c + d.sides(e) + f * g - h + (long) i + j;
    }

    private static long request(IntUnaryOperator plugin) {
        Shape shape = grow(6);
        long sum = 0;
        for (int i = 0; i < 20; i++) {
            try {
                sum = mix(i, sum, i * 0.5, shape, plugin.applyAsInt(i), i + 1, i + 2, sum >> 3, i * 1.5f, -i);
            } catch (IllegalStateException e) {
                sum++;
            }
        }
        return sum;
    }

    private static IntUnaryOperator newPlugin() throws IOException, ReflectiveOperationException {
        try (InputStream in = Churn.class.getResourceAsStream("Churn$Plugin.class")) {
            Class<?> copy = MethodHandles.lookup().defineHiddenClass(in.readAllBytes(), true).lookupClass();
            return (IntUnaryOperator) copy.getDeclaredConstructor().newInstance();
        }
    }

    private static void serve(long expected, boolean isRedeployed) {
        try {
            while (!isDone) {
                IntUnaryOperator plugin = isRedeployed ? newPlugin() : new Plugin();
                for (int i = 0; i < 5000; i++) {
                    if (request(plugin) != expected) throw new AssertionError("a request's result has changed");
                }
                if (isRedeployed) System.gc();
                Thread.sleep(1);
            }
        } catch (IOException | ReflectiveOperationException | InterruptedException e) {
            throw new AssertionError(e);
        }
    }

    public static void main(String[] args) throws IOException, InterruptedException {
        long expected = request(new Plugin());
        List<Thread> threads = new ArrayList<>();
        threads.add(Thread.ofPlatform().start(() -> serve(expected, true)));
        threads.add(Thread.ofPlatform().start(() -> serve(expected, false)));
        threads.add(Thread.ofVirtual().start(() -> serve(expected, false)));
        System.out.println("ready");
        System.in.readAllBytes();
        isDone = true;
        for (Thread thread : threads) thread.join();
        System.out.println("done");
    }
}
