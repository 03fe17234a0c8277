import java.io.IOException;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.function.Supplier;

/** Runs some work until it is compiled, and then again. Prints each different result, of which there should be one. */
final class Repeat {
    private Repeat() {}

    static void run(int warmUps, Supplier<Object> work) throws IOException {
        Set<Object> results = new LinkedHashSet<>();
        for (int i = 0; i < warmUps; i++) results.add(work.get());
        System.out.println("-- warm");
        System.in.readAllBytes();
        for (int i = 0; i < 10; i++) results.add(work.get());
        System.out.println(results);
        // A collection stumbles over a header that was overwritten.
        System.gc();
    }
}
