package fuzz.runtime;

import java.lang.ref.WeakReference;
import java.util.Arrays;

/**
 * Objects in the old generation, for programs to store young ones into. Each call gets one on a clean card of its
 * own, since the barrier of an earlier store would hide a missing one. Its {@code ref} is an old array.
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
            // A young collection halfway through would move the boxes away from their padding.
            System.gc();
            boxes = new Box[COUNT];
            padding = new Object[COUNT];
            for (int i = 0; i < COUNT; i++) {
                boxes[i] = new Box();
                boxes[i].ref = new Object[2];
                padding[i] = new byte[CARD_BYTES];
            }
            System.gc();
        }
        return boxes[(first + used++) % COUNT];
    }

    private static void collectYoung() {
        var witness = new WeakReference<>(new Object());
        // A witness that was promoted is never cleared.
        for (int i = 0; i < 4096 && !witness.refersTo(null); i++) {
            garbage = new byte[8192];
        }
    }

    /** One young collection loses the objects that it was not told about, and filling up for another erases them. */
    static void digestAndClear() {
        if (used == 0) {
            return;
        }
        collectYoung();
        collectYoung();
        for (; used > 0; used--, first = (first + 1) % COUNT) {
            Box box = boxes[first];
            Digest.add(box);
            box.vref = box.next = null;
            Arrays.fill((Object[]) box.ref, null);
        }
    }
}
