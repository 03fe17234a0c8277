package fuzz.generate;

/** A program has only a few of these, which keeps it small and makes those few meet each other. */
enum Feature {
    LONGS(45),
    FLOATS(25),
    LIBRARY(25),
    LOOPS(65),
    ARRAYS(55),
    COPIES(15),
    FIELDS(30),
    STATICS(20),
    ALLOCATION(25),
    OLD_OBJECTS(6),
    TYPES(20),
    CALLS(25),
    VIRTUALS(15),
    EXCEPTIONS(30),
    LOCKS(15),
    SWITCHES(15),
    LATE_CLASSES(8),
    ODD_BYTECODE(25);

    final int percent;

    Feature(int percent) {
        this.percent = percent;
    }
}
