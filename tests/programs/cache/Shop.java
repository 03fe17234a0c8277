import java.io.IOException;
import java.io.InputStream;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.function.IntUnaryOperator;
import java.util.zip.Adler32;

/** Each small method rests on one kind of fact. The arguments are steps, and the tests edit this file between runs. */
public class Shop {
    private static final int RATE = Integer.getInteger("rate", 3);
    private static final int HOT = 20_000;

    static class Base {
        int id = 1;
    }

    static final class Item extends Base {
        int price = 7;
    }

    static class Rule {
        static {
            System.out.println("Rule is initialized");
        }

        int apply(int x) {
            return x + 1;
        }
    }

    static final class Stricter extends Rule {
        @Override
        int apply(int x) {
            return x * 5;
        }
    }

    public static final class Plugin implements IntUnaryOperator {
        public Plugin() {}

        @Override
        public int applyAsInt(int x) {
            return x * x + 2;
        }
    }

    private static final class Loader extends ClassLoader {
        Class<?> define(String name) throws IOException {
            try (InputStream in = getResourceAsStream(name + ".class")) {
                byte[] bytes = in.readAllBytes();
                return defineClass(name, bytes, 0, bytes.length);
            }
        }
    }

    private static final class Memory {
        @SuppressWarnings("restricted")
        static final MemorySegment ALL = MemorySegment.NULL.reinterpret(Long.MAX_VALUE);
    }

    static int tax(int x) {
        return x * 3;
    }

    static int inlines(int x) {
        return tax(x) + 1;
    }

    static int reads(Item item, int x) {
        return item.price * x;
    }

    static int folds(int x) {
        return x * RATE;
    }

    static int dispatches(Rule rule, int x) {
        return rule.apply(x) + 1;
    }

    static int plugs(IntUnaryOperator plugin, int x) {
        return plugin.applyAsInt(x) + 1;
    }

    static int closes(int x) {
        IntUnaryOperator add = it -> it + x;
        return add.applyAsInt(String.valueOf(x & 1).length());
    }

    static int guesses(int x) {
        return x < 0 ? x * 7 : x + 9;
    }

    static int unrelated(int x) {
        return Integer.bitCount(x) ^ x;
    }

    static long sums(byte[] bytes) {
        Adler32 sum = new Adler32();
        sum.update(bytes, 0, bytes.length);
        return sum.getValue();
    }

    static int peek(long address) {
        return Memory.ALL.get(ValueLayout.JAVA_BYTE, address);
    }

    private static long all(int calls, int sign) throws ReflectiveOperationException, IOException {
        String name = "Shop$Plugin";
        Class<?> type = Boolean.getBoolean("loader") ? new Loader().define(name) : Class.forName(name);
        var plugin = (IntUnaryOperator) type.getConstructor().newInstance();
        // By its name, or the verifier would load the subclass in every run.
        String kind = Boolean.getBoolean("subclass") ? "Shop$Stricter" : "Shop$Rule";
        Rule rule = (Rule) Class.forName(kind).getDeclaredConstructor().newInstance();
        Item item = new Item();
        long sum = 0;
        for (int x = 0; x < calls; x++) {
            sum = sum * 31 + inlines(x) + reads(item, x) + folds(x) + dispatches(rule, x) + plugs(plugin, x);
            sum += closes(x) + guesses(sign * x) + unrelated(x);
        }
        return sum;
    }

    private static long step(String name) throws ReflectiveOperationException, IOException {
        long sum = 0;
        switch (name) {
            case "hot" -> sum = all(HOT, 1);
            case "once" -> sum = all(1, 1);
            case "surprise" -> sum = all(HOT, -1);
            case "unrelated" -> {
                for (int x = 0; x < HOT; x++) sum += unrelated(x);
            }
            case "sums" -> {
                for (int x = 0; x < HOT; x++) sum += sums(new byte[] {(byte) x, 1, 2});
            }
            case "crash" -> {
                long address = Arena.global().allocate(8).address();
                for (int x = 0; x < HOT; x++) sum += peek(address);
                sum += peek(1L << 46);
            }
            default -> {
                System.out.println("waiting " + name);
                System.in.read();
            }
        }
        return sum;
    }

    public static void main(String[] steps) throws ReflectiveOperationException, IOException {
        for (String name : steps) System.out.println(name + " " + step(name));
    }
}
