import java.util.Map;
import java.util.TreeMap;

/** Calls a method from cold to compiled, and prints how often each result came. One odd call shows. */
final class Tally {
    /** Under -Xbatch, a method is compiled after about half of these. */
    static final int CALLS = 10_000;

    interface Call {
        Object run(int i) throws Throwable;
    }

    private Tally() {}

    static void print(String label, Call call) {
        Map<String, Integer> counts = new TreeMap<>();
        for (int i = 0; i < CALLS; i++) counts.merge(outcome(call, i), 1, Integer::sum);
        counts.forEach((result, count) -> System.out.println(label + ": " + count + " x " + result));
    }

    static String outcome(Call call, int i) {
        try {
            return String.valueOf(call.run(i));
        } catch (Throwable thrown) {
            return thrown.toString();
        }
    }
}
