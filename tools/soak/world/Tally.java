import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** What became of the methods. */
final class Tally {
    private static final double MIN_PERCENT = 99.5;
    private static final int EXAMPLES = 3;
    /** The last is the agent's answer once it has given up. */
    private static final List<String> FAULTS =
            List.of("the compiler crashed", "the VM refused", "Lanner is not", "left out by Lanner");

    private final Map<String, List<Subject>> byReason = new TreeMap<>();
    private int total;
    private int compiled;
    private int faults;

    synchronized void add(Subject subject, String failure) {
        total++;
        if (failure == null) {
            compiled++;
            return;
        }
        if (FAULTS.stream().anyMatch(failure::startsWith)) {
            faults++;
            System.out.println("fault in " + subject + ": " + failure);
        }
        // Sizes and value numbers would make every reason unique.
        String reason = failure.lines().findFirst().orElse("").replaceAll("[0-9]+", "N");
        byReason.computeIfAbsent(reason, _ -> new ArrayList<>()).add(subject);
    }

    /** Returns whether the run passes. */
    synchronized boolean report() {
        double percent = total == 0 ? 0 : 100.0 * compiled / total;
        System.out.printf("compiled and installed %d of %d methods (%.3f%%)%n", compiled, total, percent);
        List<String> reasons = new ArrayList<>(byReason.keySet());
        reasons.sort(Comparator.comparing(it -> -byReason.get(it).size()));
        for (String reason : reasons) {
            List<Subject> subjects = byReason.get(reason);
            System.out.printf("%7d  %s%n", subjects.size(), reason);
            subjects.stream().limit(EXAMPLES).forEach(it -> System.out.println("           " + it));
        }
        if (percent < MIN_PERCENT) System.out.println("FAILED: under " + MIN_PERCENT + "% compiled");
        if (faults > 0) System.out.println("FAILED: " + faults + " compiler faults");
        return percent >= MIN_PERCENT && faults == 0;
    }
}
