import java.io.IOException;
import java.util.Arrays;
import java.util.List;

/**
 * Runs a Java command by turns, plain and behind a prefix, and prints the ratio with its 95% interval.
 *
 * <p>usage: Pairs LABEL PAIRS time|output PREFIX... -- COMMAND... With {@code output}, the command prints its own cost.
 */
public final class Pairs {
    private Pairs() {}

    private static double cost(List<String> command, boolean isPrinted) throws IOException, InterruptedException {
        long start = System.nanoTime();
        Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
        String output = process.inputReader().readAllAsString();
        if (process.waitFor() != 0 || output.contains("lanner: ")) throw new IOException(command + " printed " + output);
        return isPrinted ? Double.parseDouble(output.strip()) : (System.nanoTime() - start) / 1e6;
    }

    private static double median(double[] values) {
        return Arrays.stream(values).sorted().toArray()[values.length / 2];
    }

    public static void main(String[] arguments) throws IOException, InterruptedException {
        int pairs = Integer.parseInt(arguments[1]);
        boolean isPrinted = arguments[2].equals("output");
        List<String> words = List.of(arguments).subList(3, arguments.length);
        List<String> plain = words.subList(words.indexOf("--") + 1, words.size());
        List<String> prefixed = words.stream().filter(word -> !word.equals("--")).toList();

        cost(plain, isPrinted);
        cost(prefixed, isPrinted);
        double[] plainCosts = new double[pairs], logRatios = new double[pairs];
        for (int pair = 0; pair < pairs; pair++) {
            // Neither side always goes first.
            double before = pair % 2 == 0 ? cost(prefixed, isPrinted) : 0;
            plainCosts[pair] = cost(plain, isPrinted);
            logRatios[pair] = Math.log((pair % 2 == 0 ? before : cost(prefixed, isPrinted)) / plainCosts[pair]);
        }
        double mean = Arrays.stream(logRatios).average().orElseThrow();
        double variance = Arrays.stream(logRatios).map(ratio -> (ratio - mean) * (ratio - mean)).sum() / (pairs - 1);
        double margin = 2 * Math.sqrt(variance / pairs);
        System.out.printf("| %s | %d | %.1f | %.3fx | %.3f to %.3f |%n",
                arguments[0], pairs, median(plainCosts), Math.exp(mean), Math.exp(mean - margin), Math.exp(mean + margin));
    }
}
