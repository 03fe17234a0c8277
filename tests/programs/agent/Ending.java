import java.io.IOException;

/** Waits for a byte of input, calls one method until the next byte comes, and ends as its argument says. */
final class Ending {
    private static int sum;

    static int hot(int x) {
        return x * 31 + 7;
    }

    public static void main(String[] args) throws IOException, InterruptedException {
        System.out.println("ready");
        System.in.read();
        while (System.in.available() == 0) {
            for (int i = 0; i < 10_000; i++) sum = hot(sum);
            Thread.sleep(5);
        }
        System.out.println("ending");
        switch (args[0]) {
            case "exit" -> System.exit(0);
            case "halt" -> Runtime.getRuntime().halt(0);
            default -> { }
        }
    }
}
