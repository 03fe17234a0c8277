import java.io.BufferedReader;
import java.io.IOException;
import java.io.PrintStream;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;

/** The lines that pass between this command and a JVM or wrk. benchmarks/README.md has the protocol. */
final class Conversation {
    /** A process that takes this long over a turn, its start or its exit counts as hung. */
    private static final int PATIENCE_SECONDS = 300;
    private static final int QUOTED_CHARACTERS = 2000;
    /** With -XX:+CITime, the JVM's last output starts with this. */
    private static final String COMPILER_TIMES = "Individual compiler times";

    final Process process;
    private final String subject;
    private final PrintStream input;
    private final BlockingQueue<String> answers = new LinkedBlockingQueue<>();
    private final StringBuffer otherOutput = new StringBuffer();
    private final Thread reader;

    Conversation(String subject, Process process) {
        this.subject = subject;
        this.process = process;
        input = new PrintStream(process.getOutputStream(), true);
        reader = Thread.ofPlatform().daemon().start(this::read);
    }

    /** A process that has ended shows in the next answer. */
    void say(long number) {
        input.println(number);
    }

    /** Waits for a line such as {@code @turn units=3 nanos=7}. It will not come once the given partner has ended. */
    Map<String, String> await(String word, Conversation partner) throws InterruptedException, Failure {
        for (int second = 0; second < PATIENCE_SECONDS; second++) {
            String answer = answers.poll(1, TimeUnit.SECONDS);
            if (answer != null && answer.startsWith("@" + word + " ")) return fields(answer);
            if (!partner.process.isAlive()) throw partner.exitFailure();
            if (!process.isAlive()) throw exitFailure();
        }
        throw new Failure(subject + " hangs");
    }

    /** Ends the input, which asks the process to exit. Returns what it printed besides its answers. */
    String finish() throws InterruptedException, Failure {
        input.close();
        if (!process.waitFor(PATIENCE_SECONDS, TimeUnit.SECONDS)) throw new Failure(subject + " does not exit");
        if (process.exitValue() != 0) throw exitFailure();
        reader.join(TimeUnit.SECONDS.toMillis(PATIENCE_SECONDS));
        return otherOutput.toString();
    }

    private Failure exitFailure() throws InterruptedException {
        // Its last words may still be in the pipe, which a process below it may keep open.
        reader.join(TimeUnit.SECONDS.toMillis(1));
        String output = otherOutput.toString().split(COMPILER_TIMES, 2)[0];
        String quoted = output.substring(0, Math.min(output.length(), QUOTED_CHARACTERS));
        return new Failure((subject + " exited with status " + process.exitValue() + "\n" + quoted).strip());
    }

    private static Map<String, String> fields(String answer) {
        Map<String, String> fields = new LinkedHashMap<>();
        for (String word : answer.split(" ")) {
            String[] halves = word.split("=", 2);
            if (halves.length == 2) fields.put(halves[0], halves[1]);
        }
        return fields;
    }

    private void read() {
        try (BufferedReader lines = process.inputReader()) {
            for (String line = lines.readLine(); line != null; line = lines.readLine()) {
                if (line.startsWith("@turn ") || line.startsWith("@listening ")) answers.add(line);
                else if (!line.isEmpty()) otherOutput.append(line).append('\n');
            }
        } catch (IOException closed) {
            // The process has been killed.
        }
    }
}
