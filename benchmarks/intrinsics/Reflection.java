import java.lang.reflect.Array;
import java.lang.reflect.Constructor;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Reflective allocation, and questions about classes. */
final class Reflection {
    record Cell(int value) {}

    private static final Constructor<?> NEW_CELL = Cell.class.getDeclaredConstructors()[0];

    public static void main(String[] args) throws Exception {
        Class<?>[] types = {String.class, int.class, Integer.class, List.class, byte[].class, double.class, Number.class, Cell.class};
        Object[] values = {"text", 1, 2.0, List.of(), new int[3], new String[2], new Cell(4), new byte[5]};
        Object[] arrays = Arrays.stream(types).map(it -> Array.newInstance(it, 7)).toArray();
        List<String> list = new ArrayList<>(List.of("a", "b", "c"));
        Object[] kept = new Object[128];
        Harness harness = new Harness(200);
        harness.part("newArray", () -> {
            long sum = 0;
            for (int i = 0; i < kept.length; i++) {
                kept[i] = Array.newInstance(types[i & 7], i & 15);
                sum += Array.getLength(kept[i]);
            }
            return sum;
        });
        harness.part("toArray", () -> {
            long sum = 0;
            for (int i = 0; i < kept.length; i++) {
                kept[i] = list.toArray(new String[0]);
                sum += ((String[]) kept[i]).length;
            }
            return sum;
        });
        harness.part("newInstance", () -> {
            long sum = 0;
            for (int i = 0; i < kept.length; i++) {
                kept[i] = NEW_CELL.newInstance(i);
                sum += ((Cell) kept[i]).value();
            }
            return sum;
        });
        harness.part("getLength", () -> {
            long sum = 0;
            for (int i = 0; i < kept.length; i++) sum += Array.getLength(arrays[i & 7]);
            return sum;
        });
        harness.part("isInstance", () -> {
            long sum = 0;
            for (int i = 0; i < kept.length; i++) sum += types[i & 7].isInstance(values[i >> 3 & 7]) ? i : 0;
            return sum;
        });
        harness.part("isAssignableFrom", () -> {
            long sum = 0;
            for (int i = 0; i < kept.length; i++) sum += types[i & 7].isAssignableFrom(types[i >> 3 & 7]) ? i : 0;
            return sum;
        });
        harness.part("kinds", () -> {
            long sum = 0;
            for (int i = 0; i < kept.length; i++) {
                Class<?> type = types[i & 7];
                sum += (type.isArray() ? 1 : 0) + (type.isInterface() ? 2 : 0) + (type.getSuperclass() == null ? 4 : 0);
            }
            return sum;
        });
        harness.run(args);
    }
}
