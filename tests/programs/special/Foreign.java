import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_DOUBLE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.util.Arrays;

/** Compiled code calls the C library through the foreign linker, and is called from it. */
@SuppressWarnings("restricted")
final class Foreign {
    static final Linker LINKER = Linker.nativeLinker();
    static final MethodHandle LDEXP = link("ldexp", FunctionDescriptor.of(JAVA_DOUBLE, JAVA_DOUBLE, JAVA_INT));
    static final MethodHandle STRLEN =
            link("strlen", FunctionDescriptor.of(JAVA_LONG, ADDRESS), Linker.Option.critical(true));
    static final MethodHandle QSORT = link("qsort", FunctionDescriptor.ofVoid(ADDRESS, JAVA_LONG, JAVA_LONG, ADDRESS));

    static int comparisons;

    static MethodHandle link(String name, FunctionDescriptor type, Linker.Option... options) {
        return LINKER.downcallHandle(LINKER.defaultLookup().findOrThrow(name), type, options);
    }

    static double scale(int i) throws Throwable {
        return (double) LDEXP.invokeExact(1.5, i) + i;
    }

    static long lengthOnHeap(int length) throws Throwable {
        byte[] text = new byte[8];
        for (int i = 0; i < length; i++) text[i] = 'x';
        return (long) STRLEN.invokeExact(MemorySegment.ofArray(text));
    }

    static int compare(MemorySegment a, MemorySegment b) {
        References.opaqueCollect(++comparisons % 5000 == 0);
        return Integer.compare(a.get(JAVA_INT, 0), b.get(JAVA_INT, 0));
    }

    static int[] sort(MemorySegment cells, MemorySegment comparator, int i) throws Throwable {
        int[] values = {2, i, 1};
        MemorySegment.copy(values, 0, cells, JAVA_INT, 0, 3);
        QSORT.invokeExact(cells, 3L, 4L, comparator);
        MemorySegment.copy(cells, JAVA_INT, 0, values, 0, 3);
        return values;
    }

    public static void main(String[] args) throws ReflectiveOperationException {
        Tally.print("downcall", i -> scale(i % 4));
        Tally.print("critical downcall", i -> lengthOnHeap(i % 4));

        var pointer = ADDRESS.withTargetLayout(JAVA_INT);
        var type = FunctionDescriptor.of(JAVA_INT, pointer, pointer);
        MethodHandle compare = MethodHandles.lookup().findStatic(Foreign.class, "compare", type.toMethodType());
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment comparator = LINKER.upcallStub(compare, type, arena);
            MemorySegment cells = arena.allocate(JAVA_INT, 3);
            Tally.print("upcall", i -> Arrays.toString(sort(cells, comparator, i % 4)));
        }
    }
}
