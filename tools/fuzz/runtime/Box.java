package fuzz.runtime;

/** The object that programs allocate, lock and store into. */
public class Box {
    public boolean z;
    public byte b;
    public char c;
    public short s;
    public int i;
    public long j;
    public float f;
    public double d;
    public Object ref;
    public Box next;
    public volatile int vi;
    public volatile long vj;
    public volatile Object vref;

    public Box() {}
}
