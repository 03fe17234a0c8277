import java.io.IOException;
import java.util.Random;

/** A hot loop that allocates nothing. Each byte of input, and its end, moves the program on by one step. */
public final class Work {
    private static final byte[] DATA = new byte[4096];
    private static final int EXPECTED;
    private static volatile int steps;
    private static int stepsTaken;

    static {
        new Random(1).nextBytes(DATA);
        EXPECTED = dot(DATA);
        Thread listener = new Thread(new Listener(), "listener");
        listener.setDaemon(true);
        listener.start();
    }

    private static final class Listener implements Runnable {
        @Override
        public void run() {
            try {
                while (System.in.read() >= 0) steps++;
            } catch (IOException error) {
                throw new AssertionError(error);
            }
            steps = Integer.MAX_VALUE;
        }
    }

    private Work() {}

    static int dot(byte[] data) {
        int sum = 0;
        for (byte each : data) sum += each * each;
        return sum;
    }

    static void once() {
        if (dot(DATA) != EXPECTED) throw new AssertionError("a wrong sum");
    }

    static boolean isStepDue() {
        if (stepsTaken == steps) return false;
        stepsTaken++;
        return true;
    }

    static void untilNextStep() {
        while (!isStepDue()) once();
    }

    public static void main(String[] arguments) {
        System.out.println("ready");
        untilNextStep();
        System.out.println("done");
    }
}
