import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;

/** Runs until the test's compiler has replaced {@code hot} with code that returns -1. */
public class Sample {
    interface Shape { int sides(); }
    static class Square implements Shape { public int sides() { return 4; } }
    static class Late implements Shape { public int sides() { return 0; } }
    static class NeverLoaded {}

    static final long[] TABLE = {Long.MIN_VALUE};
    static final MethodHandle ABS;
    // C1 would fold the cast of a constant, which could then have no profile.
    static Object shape = new Square();

    static {
        try {
            ABS = MethodHandles.lookup().findStatic(Math.class, "abs", MethodType.methodType(int.class, int.class));
        } catch (ReflectiveOperationException error) {
            throw new AssertionError(error);
        }
    }

    static int hot(int n) throws Throwable {
        int sum = (int) ABS.invokeExact(n) + TABLE.length;
        sum += 1000;
        switch (n & 3) { case 0: sum++; break; case 1: sum--; break; case 2: sum += 2; break; default: }
        switch (n & 1) { case 1: sum++; break; case 1000: return new NeverLoaded().hashCode(); default: }
        return sum + ("n" + n).length() + ((Shape) shape).sides();
    }

    public static void main(String[] args) throws Throwable {
        long deadline = System.nanoTime() + Long.parseLong(args[0]) * 1_000_000;
        boolean isReplaced = false;
        for (int n = 0; !isReplaced && System.nanoTime() < deadline; n++) isReplaced = hot(n & 0xff) == -1;
        new Late(); // Breaks the assumption that every shape is a square.
        System.out.println(isReplaced ? "replaced" : "unchanged");
    }
}
