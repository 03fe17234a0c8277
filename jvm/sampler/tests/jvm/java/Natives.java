/** The harness binds these. */
final class Natives {
    private Natives() {}

    /** Returns the CPU time of the current platform thread. */
    static native long cpuNanos();

    /** Returns the CPU time of the thread that has this id in the kernel. */
    static native long cpuNanosOf(int thread);

    /** Uses this much CPU time in native code. */
    static native void burn(long nanos);
}
