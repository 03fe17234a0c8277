import java.lang.ref.PhantomReference;
import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.lang.ref.SoftReference;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.List;

/** References are cleared when they should be, and not before. */
final class References {
    static volatile Object held;

    static Object get(Reference<?> reference) {
        return reference.get();
    }

    static boolean refersTo(Reference<Object> reference, Object object) {
        return reference.refersTo(object);
    }

    static void opaqueCollect(boolean really) {
        if (really) System.gc();
    }

    static boolean fenced(boolean collects) {
        Object object = new Object();
        WeakReference<Object> weak = new WeakReference<>(object);
        opaqueCollect(collects);
        boolean isCleared = weak.refersTo(null);
        Reference.reachabilityFence(object);
        return isCleared;
    }

    /** Never ends if the referent is read only once, or is kept alive by the loop. */
    static void awaitClearing(Reference<Object> reference, int patience) {
        for (int i = 0; !reference.refersTo(null) && i != patience; i += 2) Thread.onSpinWait();
    }

    static void strengths() throws InterruptedException {
        ReferenceQueue<Object> queue = new ReferenceQueue<>();
        held = new Object();
        List<Reference<Object>> all = List.of(new WeakReference<>(held, queue), new SoftReference<>(held, queue),
                new PhantomReference<>(held, queue));
        Tally.Call state = i -> (get(all.get(i % 3)) != null) + " " + refersTo(all.get(i % 3), null) + " " + i % 3;
        Tally.print("held", state);
        System.gc();
        Tally.print("held and collected", state);
        held = null;
        try {
            // Soft references are cleared before this fails.
            held = new long[1 << 27];
        } catch (OutOfMemoryError expected) {
            for (int i = 0; i < all.size(); i++) System.out.println("enqueued " + all.contains(queue.remove()));
        }
        Tally.print("dropped", state);
    }

    static void spin() throws InterruptedException {
        held = new Object();
        WeakReference<Object> weak = new WeakReference<>(held);
        for (int i = 0; i < Tally.CALLS; i++) awaitClearing(i % 2 == 0 ? weak : new WeakReference<>(null), 4);
        Thread spinner = Thread.ofPlatform().start(() -> awaitClearing(weak, -1));
        Thread.sleep(50);
        held = null;
        while (spinner.isAlive()) System.gc();
        System.out.println("saw the clearing");
    }

    /** A referent that is read while G1 marks must be marked too. */
    static void rescue() throws InterruptedException {
        int lost = 0;
        for (int round = 0; round < 5; round++) {
            List<Object> strong = new ArrayList<>();
            List<WeakReference<Object>> weak = new ArrayList<>();
            for (int i = 0; i < 20_000; i++) {
                strong.add(new int[1]);
                weak.add(new WeakReference<>(strong.getLast()));
            }
            System.gc();
            strong.clear();
            Thread collector = Thread.ofPlatform().start(System::gc);
            while (collector.isAlive() && strong.size() < weak.size()) strong.add(get(weak.get(strong.size())));
            collector.join();
            for (int i = 0; i < strong.size(); i++) {
                if (get(weak.get(i)) != strong.get(i)) lost++;
            }
        }
        System.out.println("cleared though held: " + lost);
    }

    public static void main(String[] args) throws InterruptedException {
        strengths();
        Tally.print("cleared before the fence", i -> fenced(i % 2000 == 0));
        spin();
        rescue();
    }
}
