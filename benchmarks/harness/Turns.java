import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/**
 * A program's half of the protocol in benchmarks/README.md. The program keeps its own loop, so that no frame of ours
 * stands above its work for a compiler to inline that work into:
 *
 * <pre>while (turns.wantsIteration()) turns.record(iteration());</pre>
 */
final class Turns {
    /** An operation that is timed by itself, within each iteration. */
    static final class Part {
        private final String name;
        long nanos;

        private Part(String name) {
            this.name = name;
        }
    }

    private final List<Part> parts = new ArrayList<>();
    /** Whether a person runs the program, for one long turn. */
    private final boolean isByHand;
    private long lengthNanos;
    private long startNanos;
    private long iterations;
    private boolean hasChecksum;
    private long checksum;

    /** The program's argument is {@code turns}, or the seconds to run for. */
    Turns(String[] args) {
        String argument = args.length > 0 ? args[0] : "10";
        isByHand = !argument.equals("turns");
        if (isByHand) lengthNanos = (long) (Double.parseDouble(argument) * 1e9);
    }

    Part addPart(String name) {
        parts.add(new Part(name));
        return parts.getLast();
    }

    /** At the end of a turn, this reports it and blocks until the next. */
    boolean wantsIteration() throws IOException {
        if (iterations > 0) {
            long elapsedNanos = System.nanoTime() - startNanos;
            if (elapsedNanos < lengthNanos) return true;
            if (isByHand) {
                System.out.printf(Locale.ROOT, "checksum %d%niterations %d%nmean_ms %.3f%n",
                        checksum, iterations, elapsedNanos / 1e6 / iterations);
                return false;
            }
            answer(elapsedNanos);
        }
        if (!isByHand && !awaitTurn()) return false;
        iterations = 0;
        for (Part part : parts) part.nanos = 0;
        startNanos = System.nanoTime();
        return true;
    }

    /** Every iteration must give the same result. */
    void record(long result) {
        if (hasChecksum && result != checksum) {
            System.err.println("an iteration gave " + result + ", expected " + checksum);
            System.exit(1);
        }
        hasChecksum = true;
        checksum = result;
        iterations++;
    }

    /** Reads bytes, since a reader or a parser would add to the JDK's profiles. Returns false at the end of the input. */
    private boolean awaitTurn() throws IOException {
        lengthNanos = 0;
        for (int digit = System.in.read(); digit != '\n'; digit = System.in.read()) {
            if (digit < 0) return false;
            lengthNanos = 10 * lengthNanos + digit - '0';
        }
        return true;
    }

    private void answer(long elapsedNanos) {
        // The line is written at once and starts afresh, because the JVM's own logging shares this stream.
        StringBuilder line = new StringBuilder("\n@turn units=").append(iterations);
        line.append(" nanos=").append(elapsedNanos).append(" checksum=").append(checksum);
        for (Part part : parts) line.append(" part.").append(part.name).append('=').append(part.nanos);
        System.out.writeBytes(line.append('\n').toString().getBytes(StandardCharsets.UTF_8));
        System.out.flush();
    }
}
