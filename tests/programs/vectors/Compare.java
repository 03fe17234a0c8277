import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import jdk.incubator.vector.VectorShape;
import jdk.incubator.vector.VectorSpecies;

/**
 * Compares each of the Vector API's operations, once it is compiled, with what its Java fallback gave before.
 *
 * <p>The first argument is `unboxed` if the compiled code must come to allocate nothing, or else `stressed`. The others
 * are species, such as `float:256` or `byte:Max`.
 */
public final class Compare {
    private static final int INPUT_SETS = 48;
    /** Even under -Xbatch, a thread sometimes runs on while its method is compiled. */
    private static final Duration TIME_TO_UNBOX = Duration.ofSeconds(30);
    private static final int STRESSED_PASSES = 60;
    private static final com.sun.management.ThreadMXBean THREADS =
            (com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean();

    /** The next copy of `Operations` makes this its constant. */
    public static VectorSpecies<?> species;

    public static void main(String[] args) throws Exception {
        for (String name : List.of(args).subList(1, args.length)) {
            String[] parts = name.split(":");
            species = VectorSpecies.of(Class.forPrimitiveName(parts[0]), VectorShape.valueOf("S_" + parts[1] + "_BIT"));
            List<Inputs> inputs = IntStream.range(0, INPUT_SETS).mapToObj(seed -> new Inputs(species, seed)).toList();
            groups().forEach((group, code) -> compare(name + " " + group, code, inputs, args[0].equals("unboxed")));
            System.out.println(name + " done");
        }
    }

    private static void compare(String name, Consumer<Inputs> code, List<Inputs> inputs, boolean mustUnbox) {
        List<Results> expected = inputs.stream().map(each -> each.run(code).copy()).toList();
        Instant deadline = Instant.now().plus(TIME_TO_UNBOX);
        for (int pass = 0; mustUnbox ? Instant.now().isBefore(deadline) : pass < STRESSED_PASSES; pass++) {
            long allocated = 0;
            for (int index = 0; index < inputs.size(); index++) {
                long before = THREADS.getCurrentThreadAllocatedBytes();
                Results found = inputs.get(index).run(code);
                allocated += THREADS.getCurrentThreadAllocatedBytes() - before;
                String difference = found.differenceFrom(expected.get(index));
                if (difference != null) {
                    System.out.println(name + ", inputs " + index + ": " + difference);
                    return;
                }
            }
            if (mustUnbox && allocated == 0) return;
            // These must allocate, so they end once they have had the time to be compiled.
            if (name.endsWith(" boxed") && pass == STRESSED_PASSES) return;
        }
        if (mustUnbox) System.out.println(name + " still allocates");
    }

    @SuppressWarnings("unchecked")
    private static Map<String, Consumer<Inputs>> groups() throws ReflectiveOperationException, IOException {
        var loader = new ClassLoader(Compare.class.getClassLoader()) {
            Class<?> copy(String name) throws IOException {
                try (var in = Compare.class.getResourceAsStream(name + ".class")) {
                    byte[] bytes = in.readAllBytes();
                    return defineClass(name, bytes, 0, bytes.length);
                }
            }
        };
        loader.copy("Operations$Extremes");
        Object operations = loader.copy("Operations").getConstructor().newInstance();
        return ((Supplier<Map<String, Consumer<Inputs>>>) operations).get();
    }
}
