import java.io.IOException;
import java.util.Arrays;
import java.util.List;

/**
 * Runs a Java command by turns, plain and behind a prefix, and prints the ratio of their costs with its 95% interval.
 *
 * <p>usage: Pairs LABEL PAIRS runs|turns PREFIX... -- COMMAND...
 *
 * <p>With {@code runs}, the cost is the time of a whole run. With {@code turns}, both JVMs of a pair stay alive, and
 * print the cost of one turn for each byte of input.
 */
public final class Pairs {
    private static final int WARM_UP_TURNS = 40;
    private static final int TURNS = 100;

    private record Pair(double plainCost, double ratio) {}

    private Pairs() {}

    private static double timeRun(List<String> command) throws IOException, InterruptedException {
        long start = System.nanoTime();
        Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
        String output = process.inputReader().readAllAsString();
        if (process.waitFor() != 0 || output.contains("lanner: ")) throw new IOException(command + " printed " + output);
        return (System.nanoTime() - start) / 1e6;
    }

    private static Pair runs(List<String> plain, List<String> prefixed, boolean isPlainFirst)
            throws IOException, InterruptedException {
        double first = timeRun(isPlainFirst ? plain : prefixed), second = timeRun(isPlainFirst ? prefixed : plain);
        return isPlainFirst ? new Pair(first, second / first) : new Pair(second, first / second);
    }

    private static double takeTurn(Process process) throws IOException {
        process.getOutputStream().write(0);
        process.getOutputStream().flush();
        return Double.parseDouble(process.inputReader().readLine());
    }

    private static Pair turns(List<String> plain, List<String> prefixed) throws IOException, InterruptedException {
        Process[] sides = {
            new ProcessBuilder(plain).redirectErrorStream(true).start(),
            new ProcessBuilder(prefixed).redirectErrorStream(true).start(),
        };
        double[] plainCosts = new double[TURNS], ratios = new double[TURNS];
        for (int turn = -WARM_UP_TURNS; turn < TURNS; turn++) {
            double plainCost = takeTurn(sides[0]), ratio = takeTurn(sides[1]) / plainCost;
            if (turn < 0) continue;
            plainCosts[turn] = plainCost;
            ratios[turn] = ratio;
        }
        for (Process side : sides) {
            side.getOutputStream().close();
            side.waitFor();
        }
        return new Pair(median(plainCosts), median(ratios));
    }

    private static double median(double[] values) {
        return Arrays.stream(values).sorted().toArray()[values.length / 2];
    }

    public static void main(String[] arguments) throws IOException, InterruptedException {
        int count = Integer.parseInt(arguments[1]);
        List<String> words = List.of(arguments).subList(3, arguments.length);
        List<String> plain = words.subList(words.indexOf("--") + 1, words.size());
        List<String> prefixed = words.stream().filter(word -> !word.equals("--")).toList();

        double[] plainCosts = new double[count], logRatios = new double[count];
        // The first pair only warms the page cache.
        for (int index = -1; index < count; index++) {
            Pair pair = arguments[2].equals("turns") ? turns(plain, prefixed) : runs(plain, prefixed, index % 2 == 0);
            if (index < 0) continue;
            plainCosts[index] = pair.plainCost;
            logRatios[index] = Math.log(pair.ratio);
        }
        double mean = Arrays.stream(logRatios).average().orElseThrow();
        double variance = Arrays.stream(logRatios).map(ratio -> (ratio - mean) * (ratio - mean)).sum() / (count - 1);
        double margin = 2 * Math.sqrt(variance / count);
        System.out.printf("| %s | %d | %.0f | %.3fx | %.3f to %.3f |%n",
                arguments[0], count, median(plainCosts), Math.exp(mean), Math.exp(mean - margin), Math.exp(mean + margin));
    }
}
