import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;

/** Runs the workout while upcall stubs fill the code cache, and again once they are gone. */
final class CacheFiller {
    @SuppressWarnings("restricted")
    static void fill(Arena arena) {
        MethodHandle nothing = MethodHandles.empty(MethodType.methodType(void.class));
        try {
            while (true) Linker.nativeLinker().upcallStub(nothing, FunctionDescriptor.ofVoid(), arena);
        } catch (OutOfMemoryError full) {
            System.out.println("full");
        }
    }

    static long before(int i) {
        return i * 3L;
    }

    static long during(int i) {
        return i * 5L;
    }

    public static void main(String[] args) throws InterruptedException {
        System.out.println(Workout.repeat(CacheFiller::before));
        // Half warm, so that C1's code is in place and Lanner's is what does not fit.
        for (int i = 0; i < 2000; i++) during(i);
        try (Arena arena = Arena.ofConfined()) {
            fill(arena);
            long sum = 0;
            for (int i = 0; i < Workout.CALLS; i++) sum += before(i) + during(i);
            System.out.println(sum);
        }
        System.gc();
        Workout.main(args);
    }
}
