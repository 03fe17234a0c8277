import java.util.ArrayList;
import java.util.List;

/** Runs an application's iteration, or a micro-benchmark's parts, by {@link Turns}. */
final class Harness {
    interface Work {
        /** Returns the same digest of its results each time. */
        long run() throws Exception;
    }

    private record Operation(String name, Work work) {}

    private final List<Operation> operations = new ArrayList<>();
    private final int repeats;

    /** Small parts are repeated, so that they are called often enough to be compiled, and last long enough to time. */
    Harness(int repeats) {
        this.repeats = repeats;
    }

    static void run(String[] args, Work iteration) throws Exception {
        Turns turns = new Turns(args);
        while (turns.wantsIteration()) turns.record(iteration.run());
    }

    Harness part(String name, Work work) {
        operations.add(new Operation(name, work));
        return this;
    }

    /** An iteration runs each part in turn. */
    void run(String[] args) throws Exception {
        Turns turns = new Turns(args);
        Turns.Part[] parts = new Turns.Part[operations.size()];
        for (int i = 0; i < parts.length; i++) parts[i] = turns.addPart(operations.get(i).name());
        while (turns.wantsIteration()) {
            long result = 0;
            for (int i = 0; i < parts.length; i++) result = result * 31 + repeat(operations.get(i).work(), parts[i]);
            turns.record(result);
        }
    }

    private long repeat(Work work, Turns.Part part) throws Exception {
        long result = 0;
        long startNanos = System.nanoTime();
        for (int i = 0; i < repeats; i++) result = result * 31 + work.run();
        part.nanos += System.nanoTime() - startNanos;
        return result;
    }
}
