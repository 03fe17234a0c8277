package lanner.agent.state;

import java.io.IOException;

/**
 * What the native starter does for the agent. A pipe is a number that only the starter understands. A wait that
 * outlasts its patience throws {@link java.io.InterruptedIOException}.
 */
public final class Starter {
    private Starter() {}

    /** Returns the time since the JVM loaded the starter. */
    public static native long ageMs();

    /** Writes one of Lanner's lines to the process's standard error. */
    static native void say(String message);

    /** Ends the process at once. Nothing in Java can change the status of a halt that has begun. */
    static native void exit(int status);

    /** Returns whether the heap and the metaspace have room for a step of the agent's work. */
    public static native boolean hasRoom();

    /** Waits until they have, and allocates nothing meanwhile. Only the tier's thread may call this. */
    public static native void awaitRoom();

    /** Returns whether the machine or the container lacks the memory that a compiler needs. */
    public static native boolean isContainerShort();

    /** Like {@link #awaitRoom}, but waits for all that a start needs, in the container too. */
    public static native void awaitRoomToStart();

    /** The tier's thread is interpreted at first. That ends early once the VM's boolean at this address is true. */
    public static native void stopInterpretingOnceSet(long address);

    static native void export(Module from, String packageName, Module to);

    public static native Class<?>[] loadedClasses();

    /** These two look up a field that JVMCI does not export, in HotSpot's table for its serviceability agent. */
    public static native long vmOffset(String field);

    public static native long vmAddress(String staticField);

    /** Returns the process's id, the pipe from it, and the pipe to it. */
    public static native long[] startCompiler() throws IOException;

    /** Does nothing unless the pipe from the process shows that it still lives. */
    public static native void kill(long pid, long pipe);

    public static native long openPipe(String path, boolean isForWriting) throws IOException;

    /** Returns false once the pipe is closed, which the application may have done. */
    public static native boolean isOpen(long pipe);

    /** Reads into the array from {@code start} on. Returns the count, which is 0 once the other end is closed. */
    public static native int read(long pipe, byte[] into, int start, long patienceMs) throws IOException;

    public static native void write(long pipe, byte[] from, int length, long patienceMs) throws IOException;

    /** Returns whether either end of the pipe was closed in time. */
    public static native boolean awaitHangUp(long pipe, long patienceMs);

    public static native void close(long pipe);

    /** The address is that of the VM's record of the calling thread. */
    public static native void startSampling(long javaThread, int periodMs);

    public static native void stopSampling();

    /** Writes the samples since the last call as one frame, so that they never enter the heap. */
    public static native void sendSamples(long pipe, long patienceMs) throws IOException;

    /** Returns the address at which instrumented code counts. */
    public static native long counterArea();

    /** Writes the first words of those counters as one frame, and clears them. */
    public static native void sendCounters(int words, long pipe, long patienceMs) throws IOException;

    public static native void prepareSwitch(long wrongMethodStub);

    /** Takes charge of code that was installed without becoming its method's. */
    public static native void parkCode(int id, long nmethod);

    /** Makes C2's code run in place of this compilation's, for good. */
    public static native void removeCode(int id);

    /** Returns the compilations that now run, and those that run on only because C2's code is gone. */
    public static native int[][] switchCode(int[] ids);

    /** Counts the calls of these methods' optimized code, and returns the counts so far. An address may be 0. */
    public static native long[] countCalls(long[] methods);

    public static native void stopCounting();
}
