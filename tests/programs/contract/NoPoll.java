import java.lang.ref.Reference;
import java.lang.ref.SoftReference;
import java.lang.ref.WeakReference;
import java.util.List;
import java.util.concurrent.Future;

/** The VM's own code for {@code Reference.get} has no safepoint poll, so a loop that calls only that needs its own. */
final class NoPoll {
    private static final Object STRONG = new Object();

    private static class Source extends WeakReference<Object> {
        Source() {
            super(STRONG);
        }
    }

    /** So many classes that no call is bound by its profile. */
    private static List<Source> sources() {
        return List.of(new Source() {}, new Source() {}, new Source() {}, new Source() {}, new Source() {},
                new Source() {}, new Source() {}, new Source() {}, new Source() {}, new Source() {});
    }

    /** With a step of 0 it ends only once the reference is cleared. */
    static int direct(Source source, int step) {
        int left = 20;
        while (source.get() != null && left != 0) left -= step;
        return left;
    }

    static int virtual(Reference<Object> source, int step) {
        int left = 20;
        while (source.get() != null && left != 0) left -= step;
        return left;
    }

    private static int run(String name, Source source, int step) {
        return name.equals("direct") ? direct(source, step) : virtual(source, step);
    }

    public static void main(String[] args) throws Exception {
        // This loads a class that overrides the method, so the hierarchy does not bind the virtual call either.
        new SoftReference<>(STRONG).get();
        List<Source> warm = sources();
        Warmup.run(round -> {
            for (String name : args) run(name, warm.get(round % warm.size()), 1);
        });
        for (String name : args) {
            Source source = sources().getFirst();
            Future<Integer> spinner = Spinner.start(() -> run(name, source, 0));
            System.gc();
            source.clear();
            spinner.get();
            System.out.println(name + ": collected");
        }
    }
}
