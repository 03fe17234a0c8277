import java.io.IOException;
import java.io.UncheckedIOException;

/** Until its input ends, runs a method that keeps an allocation, a virtual call and a scalar loop. */
public class Leftovers {
    interface Shape {
        int sides();
    }

    record Box(int value) {}

    private static final Shape[] SHAPES = {() -> 1, () -> 2, () -> 3, () -> 4, () -> 5, () -> 6, () -> 7, () -> 8};
    private static final int SECRET = Integer.parseInt(System.getProperty("secret", "1"));
    private static volatile boolean isDone;
    static Box last;

    static int work(Shape[] shapes) {
        int sum = SECRET;
        for (Shape shape : shapes) sum += shape.sides();
        last = new Box(sum * 31337);
        return sum;
    }

    static int total(int[] values) {
        int sum = 0;
        for (int value : values) sum += value * value;
        return sum;
    }

    private static void listen() {
        try {
            System.in.readAllBytes();
            isDone = true;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public static void main(String[] args) {
        Thread.ofPlatform().daemon().start(Leftovers::listen);
        System.out.println("ready");
        int[] zeros = new int[256];
        while (!isDone) {
            if (work(SHAPES) + total(zeros) != SECRET + 36) throw new AssertionError();
        }
    }
}
