package fuzz.runtime;

/** Where the iterations of a racing loop find their shared variables. */
public enum Place {
    /** Each has a {@link Cell}. */
    FIELDS,
    /** Each has a short array. */
    ROWS,
    /** Each has its part of one array. */
    ELEMENTS,
}
