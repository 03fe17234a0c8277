package fuzz.runtime;

/** An object that two threads share. Four fields of a type lie side by side, so one vector can load them. */
public final class Cell {
    public byte ab, bb, cb, db;
    public short as, bs, cs, ds;
    public int ai, bi, ci, di;
    public long aj, bj, cj, dj;
    public Object aref, bref, cref, dref;

    Cell() {}

    /** Copies four elements into the fields of their type. */
    void fill(Object values, int at) {
        if (values instanceof int[] ints) {
            ai = ints[at];
            bi = ints[at + 1];
            ci = ints[at + 2];
            di = ints[at + 3];
        } else if (values instanceof long[] longs) {
            aj = longs[at];
            bj = longs[at + 1];
            cj = longs[at + 2];
            dj = longs[at + 3];
        } else if (values instanceof short[] shorts) {
            as = shorts[at];
            bs = shorts[at + 1];
            cs = shorts[at + 2];
            ds = shorts[at + 3];
        } else if (values instanceof byte[] bytes) {
            ab = bytes[at];
            bb = bytes[at + 1];
            cb = bytes[at + 2];
            db = bytes[at + 3];
        } else {
            var objects = (Object[]) values;
            aref = objects[at];
            bref = objects[at + 1];
            cref = objects[at + 2];
            dref = objects[at + 3];
        }
    }
}
