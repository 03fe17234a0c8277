package fuzz.runtime;

import java.util.ArrayList;
import java.util.List;

/** The constant arrays of the running program. Each call finds new contents in them. */
public final class Tables {
    private record Table(int kind, Guarded guarded) {}

    private static final List<Table> TABLES = new ArrayList<>();

    private Tables() {}

    public static Object create(int kind, int length) {
        var guarded = new Guarded(Templates.elementClass(kind), length);
        TABLES.add(new Table(kind, guarded));
        return guarded.array;
    }

    /**
     * A young collection would reach a table through its static field, and move it away from its guards. A full one
     * keeps objects in their order, and leaves them in the old generation.
     */
    static void settle() {
        if (!TABLES.isEmpty()) {
            System.gc();
        }
    }

    static void refill() {
        for (int i = 0; i < TABLES.size(); i++) {
            Table table = TABLES.get(i);
            Inputs.fill(table.guarded.array, Templates.of(table.kind, Templates.Contents.FULL_RANGE));
        }
    }

    /** A table of this class, or null. */
    static Object find(Class<?> type) {
        for (int i = 0; i < TABLES.size(); i++) {
            if (type.isInstance(TABLES.get(i).guarded.array)) {
                return TABLES.get(i).guarded.array;
            }
        }
        return null;
    }

    static void digest() {
        for (int i = 0; i < TABLES.size(); i++) {
            TABLES.get(i).guarded.check();
            Digest.add(TABLES.get(i).guarded.array);
        }
    }

    static void forget() {
        TABLES.clear();
    }
}
