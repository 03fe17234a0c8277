import java.io.IOException;
import java.io.UncheckedIOException;

/** Works until its input ends, and fails if a result changes. A line of input makes it take a path it never took. */
public class Service {
    private static final byte[] DATA = new byte[1 << 16];
    private static volatile boolean isShifted, isDone;

    /** Code cannot go on into a class that is not loaded, however thin its profile is. */
    private static final class Late {
        static int negate(int x) {
            return -x;
        }
    }

    static int dot(byte[] data, boolean isNegated) {
        int sum = 0;
        for (byte it : data) sum += it * it;
        return isNegated ? Late.negate(sum) : sum;
    }

    private static void request(int expected) {
        boolean isNegated = isShifted;
        if (dot(DATA, isNegated) != (isNegated ? -expected : expected)) throw new AssertionError("dot");
    }

    /** Never returns while it is hot. */
    private static void spin(int expected) {
        while (!isDone) {
            int sum = 0;
            for (byte it : DATA) sum += it * it;
            if (sum != expected) throw new AssertionError("spin");
        }
    }

    /** Never returns either, and C2 inlines the kernel into it. */
    private static void keepCalling(int expected) {
        while (!isDone) {
            if (dot(DATA, false) != expected) throw new AssertionError("dot");
        }
    }

    private static void listen() {
        try {
            while (System.in.read() >= 0) isShifted = true;
            isDone = true;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public static void main(String[] args) {
        for (int i = 0; i < DATA.length; i++) DATA[i] = (byte) (i * 31);
        int expected = dot(DATA, false);
        Thread.ofPlatform().daemon().start(Service::listen);
        System.out.println("ready");
        if (args.length > 0 && args[0].equals("spin")) spin(expected);
        if (args.length > 0 && args[0].equals("call")) keepCalling(expected);
        while (!isDone) request(expected);
        System.out.println("done");
    }
}
