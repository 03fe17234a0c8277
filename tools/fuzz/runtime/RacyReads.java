package fuzz.runtime;

import java.lang.reflect.Array;
import java.util.Arrays;

/**
 * Checks that one read gives one value. A racing loop reads each variable once, logs the value, and then uses it in
 * any way. The call is repeated on private variables that hold the logged values, and must have the same outcome.
 */
public final class RacyReads {
    public static final int MAX_LANES = 4;

    private static final int MAX_TRIPS = 80;
    private static final int LENGTH = MAX_LANES * MAX_TRIPS;

    /** Null unless the running program has such a loop. */
    static RacyReads current;

    private final Place place;
    private final int lanes;
    private final Object values;
    private final Object log;
    private final Object unshared;
    private final Object shared;

    private RacyReads(Place place, int kind, int lanes) {
        this.place = place;
        this.lanes = lanes;
        values = Templates.of(kind, Templates.Contents.RACY);
        Class<?> element = Templates.elementClass(kind);
        log = Array.newInstance(element, LENGTH);
        unshared = variables(element);
        shared = variables(element);
        // With one object for all iterations, each write of the other thread has a chance to split a read.
        if (place != Place.ELEMENTS) {
            Arrays.fill((Object[]) shared, ((Object[]) shared)[0]);
        }
    }

    private Object variables(Class<?> element) {
        return switch (place) {
            case FIELDS -> {
                var cells = new Cell[MAX_TRIPS];
                Arrays.setAll(cells, _ -> new Cell());
                yield cells;
            }
            case ROWS -> Array.newInstance(element, MAX_TRIPS, MAX_LANES);
            case ELEMENTS -> Array.newInstance(element, LENGTH);
        };
    }

    /** The variables that this call reads. */
    public static Object source(int place, int kind, int lanes) {
        if (current == null) {
            current = new RacyReads(Place.values()[place], kind, lanes);
        }
        return switch (Race.phase) {
            case ALONE -> current.unsharedFrom(current.values, Inputs.below(Templates.LENGTH - LENGTH));
            case RACING -> current.shared;
            case REPEATING -> current.unsharedFrom(current.log, 0);
        };
    }

    public static Object log() {
        return current.log;
    }

    /** A tame array has room for all lanes of all iterations. */
    public static int trips() {
        return Math.min(MAX_TRIPS, 2 * Inputs.size() / Math.max(2, current.lanes));
    }

    private Object unsharedFrom(Object contents, int start) {
        int trips = trips();
        if (place == Place.ELEMENTS) {
            System.arraycopy(contents, start, unshared, 0, trips * lanes);
            return unshared;
        }
        for (int i = 0; i < trips; i++) {
            write(((Object[]) unshared)[i], contents, start + i * lanes);
        }
        return unshared;
    }

    private void write(Object holder, Object contents, int start) {
        if (holder instanceof Cell cell) {
            cell.fill(contents, start);
        } else {
            System.arraycopy(contents, start, holder, 0, place == Place.ROWS ? MAX_LANES : LENGTH);
        }
    }

    /** One turn of the other thread. */
    void disturb(int turn) {
        write(place == Place.ELEMENTS ? shared : ((Object[]) shared)[0], values, turn & 127);
    }
}
