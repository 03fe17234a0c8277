import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.util.function.IntUnaryOperator;
import java.util.function.LongSupplier;

/** Loops whose frames are known. The tests' flags inline {@code inlined}, and no method named {@code real*}. */
final class Frames {
    private static final long NANOS = 400_000_000;
    private static final byte[] FROM = new byte[1 << 16];
    private static final byte[] TO = new byte[1 << 16];
    private static final IntUnaryOperator[] OPERATORS = {x -> x + 1, x -> x ^ 5, x -> x * 3, x -> x - 7};
    static volatile long sink = 1;

    private Frames() {}

    static String warmUp() {
        for (int i = 0; i < 20_000; i++) sink += realOuter(10) + realCopy(1) + realCalls(4) + realClock(1);
        return "";
    }

    static String loop() {
        return realRepeat(() -> realOuter(20_000));
    }

    static String loopOnVirtualThread() throws InterruptedException {
        Thread.ofVirtual().start(() -> {
            // The thread's frames go to the heap and come back.
            Thread.yield();
            loop();
        }).join();
        return "";
    }

    static String copy() {
        return realRepeat(() -> realCopy(200));
    }

    static String calls() {
        return realRepeat(() -> realCalls(50_000));
    }

    static String clock() {
        return realRepeat(() -> realClock(10_000));
    }

    static String deep() {
        return realDescend(200);
    }

    static String tooDeep() {
        return realDescend(1000);
    }

    /** Calls native code, which calls Java again. */
    @SuppressWarnings("restricted")
    static String upcall() throws Throwable {
        FunctionDescriptor type = FunctionDescriptor.of(ValueLayout.JAVA_INT);
        MethodHandle target = MethodHandles.lookup().findStatic(Frames.class, "calledBack", type.toMethodType());
        MemorySegment stub = Linker.nativeLinker().upcallStub(target, type, Arena.global());
        return "" + (int) Linker.nativeLinker().downcallHandle(stub, type).invokeExact();
    }

    private static int calledBack() {
        return loop().length();
    }

    /** Returns the name of a hidden class that calls a method whose name needs modified UTF-8. */
    static String unusualNames() {
        LongSupplier work = Frames::größe𐐀;
        realRepeat(work);
        return work.getClass().getName();
    }

    private static long größe𐐀() {
        return realOuter(20_000);
    }

    private static String realDescend(int depth) {
        return depth == 0 ? loop() : realDescend(depth - 1);
    }

    private static String realRepeat(LongSupplier work) {
        long end = Natives.cpuNanos() + NANOS;
        while (Natives.cpuNanos() < end) sink += work.getAsLong();
        return "";
    }

    private static long realOuter(int count) {
        return inlined(count);
    }

    private static long inlined(int count) {
        long x = sink;
        for (int i = 0; i < count; i++) x = realInner(x);
        return x;
    }

    /** This is so short that many samples fall in its prologue and its epilogue. */
    private static long realInner(long x) {
        return x * x + (x >>> 9) + 1;
    }

    private static long realCopy(int count) {
        for (int i = 0; i < count; i++) System.arraycopy(FROM, 0, TO, i & 1, FROM.length - 1);
        return TO[0];
    }

    private static long realCalls(int count) {
        int x = 0;
        for (int i = 0; i < count; i++) x = OPERATORS[i & 3].applyAsInt(x);
        return x;
    }

    private static long realClock(int count) {
        long sum = 0;
        for (int i = 0; i < count; i++) sum += System.nanoTime();
        return sum;
    }
}
