import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;

/** Takes a log, then the figures for C2's runs and for Lanner's. Logs its side, and prints that side's next figure. */
final class Figures {
    static int hot(int x) {
        return x * 31 + 7;
    }

    /** Even under -Xbatch, the JVM now and then goes on without waiting for a compilation. */
    static int hotLater(int x) {
        return x * 17 + 3;
    }

    public static void main(String[] args) throws Exception {
        int sum = 0;
        for (int i = 0; i < 50_000; i++) sum += hot(i);
        for (int i = 0; i < 50_000; i++) sum += hotLater(i);
        char side = System.getProperty("jvmci.Compiler") == null ? 'C' : 'L';
        Path log = Files.writeString(Path.of(args[0]), String.valueOf(side), StandardOpenOption.CREATE, StandardOpenOption.APPEND);
        int earlier = Files.readString(log).replace(side == 'C' ? "L" : "C", "").length() - 1;
        String figure = args[side == 'C' ? 1 : 2].split(",")[earlier];
        if (figure.equals("throw")) throw new IllegalStateException("out of widgets");
        if (figure.equals("hang")) Thread.sleep(Long.MAX_VALUE);
        System.out.println("sum " + sum);
        System.out.println("cost: ".concat(figure));
    }
}
