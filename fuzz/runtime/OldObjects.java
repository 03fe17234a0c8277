package fuzz.runtime;

import java.lang.ref.WeakReference;

/**
 * Objects in the old generation, for programs to store young ones into. Each call gets one on a clean card of its
 * own, since the barrier of an earlier store would hide a missing one.
 */
final class OldObjects {
    /** More than two programs use, so that a collection cleans the cards between two uses. */
    private static final int COUNT = 1024;
    private static final int CARD_BYTES = 512;

    private static Box[] boxes;
    private static Object[] padding;
    private static volatile Object garbage;
    private static int first;
    private static int used;

    private OldObjects() {}

    static Box next() {
        if (boxes == null) {
            boxes = new Box[COUNT];
            padding = new Object[COUNT];
            for (int i = 0; i < COUNT; i++) {
                boxes[i] = new Box();
                padding[i] = new byte[CARD_BYTES];
            }
            System.gc();
        }
        return boxes[(first + used++) % COUNT];
    }

    /** A young collection loses the objects that it was not told about. */
    static void digestAndClear() {
        if (used == 0) {
            return;
        }
        var witness = new WeakReference<>(new Object());
        // A witness that was promoted is never cleared.
        for (int i = 0; i < 4096 && !witness.refersTo(null); i++) {
            garbage = new byte[8192];
        }
        for (; used > 0; used--, first = (first + 1) % COUNT) {
            Box box = boxes[first];
            Digest.add(box);
            box.vref = box.ref = box.next = null;
        }
    }
}
