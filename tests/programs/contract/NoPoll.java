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

    static long direct(Source source, long limit) {
        long count = 0;
        while (source.get() != null && count != limit) count++;
        return count;
    }

    static long virtual(Reference<Object> source, long limit) {
        long count = 0;
        while (source.get() != null && count != limit) count++;
        return count;
    }

    private static long run(String name, Source source, long limit) {
        return name.equals("direct") ? direct(source, limit) : virtual(source, limit);
    }

    public static void main(String[] args) throws Exception {
        // This loads a class that overrides the method, so the hierarchy does not bind the virtual call either.
        new SoftReference<>(STRONG).get();
        List<Source> warm = sources();
        Warmup.run(round -> {
            for (String name : args) run(name, warm.get(round % warm.size()), 20);
        });
        for (String name : args) {
            Source source = sources().getFirst();
            Future<Long> spinner = Spinner.start(() -> run(name, source, -1));
            System.gc();
            source.clear();
            spinner.get();
            System.out.println(name + ": collected");
        }
    }
}
