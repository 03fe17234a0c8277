import java.lang.ref.PhantomReference;
import java.lang.ref.Reference;
import java.lang.ref.WeakReference;

/**
 * {@code refersTo} reads the referent without its barrier. If the frame still holds it at the next safepoint,
 * concurrent marking frees it under the frame. A full collection shows the same without a race: it finds the referent
 * in the frame, and does not clear the reference.
 */
final class Refers {
    private static Object strong;

    static boolean weak(WeakReference<Object> reference, boolean collects) {
        boolean isCleared = reference.refersTo(null);
        pause(collects);
        return !isCleared;
    }

    static boolean phantom(PhantomReference<Object> reference, boolean collects) {
        boolean isCleared = reference.refersTo(null);
        pause(collects);
        return !isCleared;
    }

    static boolean other(WeakReference<Object> reference, Object other, boolean collects) {
        boolean isOther = reference.refersTo(other);
        pause(collects);
        return !isOther;
    }

    static void pause(boolean collects) {
        if (!collects) return;
        strong = null;
        System.gc();
    }

    private static void report(String name, boolean wasSet, Reference<Object> reference) {
        System.out.println(name + ": set before " + wasSet + ", cleared after " + reference.refersTo(null));
    }

    public static void main(String[] args) {
        Object held = new Object();
        Warmup.run(round -> {
            Object referent = round % 2 == 0 ? held : null;
            weak(new WeakReference<>(referent), false);
            phantom(new PhantomReference<>(referent, null), false);
            other(new WeakReference<>(referent), held, false);
        });
        for (String name : args) {
            strong = new Object();
            WeakReference<Object> weak = new WeakReference<>(strong);
            PhantomReference<Object> phantom = new PhantomReference<>(strong, null);
            switch (name) {
                case "weak" -> report(name, weak(weak, true), weak);
                case "phantom" -> report(name, phantom(phantom, true), phantom);
                case "other" -> report(name, other(weak, held, true), weak);
                default -> throw new IllegalArgumentException(name);
            }
        }
    }
}
