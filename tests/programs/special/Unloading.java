import java.io.IOException;
import java.io.InputStream;
import java.lang.ref.Reference;
import java.lang.ref.WeakReference;
import java.util.function.IntUnaryOperator;

/** A class loader is collected although its code was compiled, and inlined into code that lives on. */
final class Unloading {
    public static final class Plugin implements IntUnaryOperator {
        static final int[] CONSTANT = {3};

        public Plugin() {}

        @Override
        public int applyAsInt(int x) {
            // Fails a speculation, which is then remembered.
            return x == Tally.CALLS - 1 ? -1 : x * CONSTANT[0];
        }
    }

    static final class Loader extends ClassLoader {
        Loader() {
            super(null);
        }

        Class<?> define(String name) throws IOException {
            try (InputStream in = getSystemResourceAsStream(name + ".class")) {
                byte[] bytes = in.readAllBytes();
                return defineClass(name, bytes, 0, bytes.length);
            }
        }
    }

    static int host(IntUnaryOperator plugin, int x) {
        return plugin.applyAsInt(x) + 1;
    }

    static Reference<?> opaqueUse() throws Exception {
        Loader loader = new Loader();
        var plugin = (IntUnaryOperator) loader.define("Unloading$Plugin").getConstructor().newInstance();
        long sum = 0;
        for (int i = 0; i < 3 * Tally.CALLS; i++) sum += host(plugin, i) + plugin.applyAsInt(i);
        System.out.println(sum);
        return new WeakReference<>(loader);
    }

    public static void main(String[] args) throws Exception {
        for (int round = 0; round < 3; round++) {
            Reference<?> loader = opaqueUse();
            for (int i = 0; i < 100 && !loader.refersTo(null); i++) {
                System.gc();
                Thread.sleep(10);
            }
            System.out.println("collected: " + loader.refersTo(null));
        }
    }
}
