package k;

import java.lang.reflect.Array;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Calls the kernels on the JVM. It prints each call with its outcome, and writes a C program that makes the same calls
 * and counts the outcomes that differ.
 */
public final class Oracle {
    private static final Map<Class<?>, String> C_TYPES = Map.of(
            boolean.class, "bool", byte.class, "int8_t", char.class, "uint16_t", short.class, "int16_t",
            int.class, "int32_t", long.class, "int64_t", float.class, "float", double.class, "double");
    private static final StringBuilder C = new StringBuilder();

    private Oracle() {}

    public static void main(String[] args) throws Exception {
        int min = Integer.MIN_VALUE;
        double infinity = Double.POSITIVE_INFINITY;
        double[] doubles = {0.0, -0.0, 0.1, -2.5, 3.5, 0.49999999999999994, 3e9, -1e19, 1e22, Double.MIN_VALUE,
            Double.MAX_VALUE, infinity, -infinity, Double.NaN};
        call("ints", new int[] {0, 1, -1, 7, -7, 31, 32, 33, 200, 0x12345678, min, min - 1});
        call("longs", new long[] {0, 1, -1, -7, 63, 64, 65, 1L << 32, 0x123456789abcdefL, Long.MIN_VALUE, Long.MAX_VALUE});
        call("doubles", doubles);
        call("transcendental", doubles);
        call("floats", new float[] {0, -0f, 0.1f, -2.5f, 3e9f, -1e19f, Float.MIN_VALUE, Float.MAX_VALUE, Float.NaN});
        call("quotients", new int[] {min, 100, -9}, 1, -1);
        call("quotients", new int[] {50, 60, 70, 80}, 4, 2);
        call("quotients", new int[] {50, 60}, 3, 9);
        call("quotients", null, 1, 1);
        float[] ramp = new float[70];
        for (int i = 0; i < ramp.length; i++) ramp[i] = i * Float.MIN_NORMAL / 8;
        for (int offset : new int[] {0, 5, -1, min - 1}) call("scale", new float[70], ramp, offset, 70);
        call("crc", new byte[] {1, -2, 3, -128, 127});
        call("crc", new byte[0]);
        call("small", true, (byte) -5, '\uac00', (short) -3, new boolean[] {true, true}, new char[] {'a', 'b'},
                new short[2], 1, (byte) -100);
        call("letter", new char[] {'x', 'y'}, true);
        call("even", 1001);
        call("sort", new long[] {5, -1L << 40, 3, 3, 1L << 40, 0, 9});
        for (int how = 0; how < 6; how++) call("throwing", how, new int[2]);
        for (int how : new int[] {0, 1, 4, 5}) call("catching", how, new int[2]);
        call("rounds", 20);
        Files.writeString(Path.of(args[0]), C);
    }

    private static void call(String name, Object first, Object... rest) throws Exception {
        List<Object> args = new ArrayList<>(Arrays.asList(rest));
        args.addFirst(first);
        Method method = Arrays.stream(Kernels.class.getDeclaredMethods())
                .filter(it -> it.getName().equals(name) && !Modifier.isPrivate(it.getModifiers()))
                .findFirst().orElseThrow();
        String descriptor = Arrays.stream(method.getParameterTypes()).map(Class::descriptorString).collect(Collectors.joining());
        String typed = args.stream().map(Oracle::show).collect(Collectors.joining("\t"));

        C.append("{\n");
        List<String> passed = new ArrayList<>();
        for (int n = 0; n < args.size(); n++) {
            Object arg = args.get(n);
            if (isArray(arg)) declare("arg" + n, arg);
            passed.add(arg == null ? "NULL, 0" : isArray(arg) ? "arg" + n + ", " + Array.getLength(arg) : literal(arg));
        }
        Class<?> type = method.getReturnType();
        if (type != void.class) {
            C.append(type.isArray() ? "lanner_" + type.componentType() + "_array" : C_TYPES.get(type)).append(" out;\n");
            passed.add("&out");
        }
        Object result = null;
        String thrown = "";
        try {
            result = method.invoke(null, args.toArray());
        } catch (InvocationTargetException e) {
            thrown = e.getCause().getClass().getName();
        }
        C.append("CALL(Kernels_%s(%s), %s);\n".formatted(name, String.join(", ", passed), status(name, thrown)));

        List<String> printed = new ArrayList<>();
        if (isArray(result)) {
            C.append("SAME(out.length, %d);\n".formatted(Array.getLength(result)));
            compare("out.data", result);
            C.append("free(out.data);\n");
        } else if (result != null) {
            C.append("SAME(out, %s);\n".formatted(literal(result)));
        }
        if (result != null) printed.add(show(result));
        for (int n = 0; n < args.size(); n++) {
            if (isArray(args.get(n))) compare("arg" + n, args.get(n));
            if (method.getParameterTypes()[n].isArray()) printed.add(show(args.get(n)));
        }
        C.append("}\n");
        System.out.println(String.join("|", name + "(" + descriptor + ")", typed, thrown, String.join("\t", printed)));
    }

    private static String status(String kernel, String thrown) {
        if (thrown.isEmpty()) return "LANNER_OK";
        if (!thrown.startsWith("java.lang.")) return "Kernels_" + kernel + "_" + thrown.replaceAll("[.$]", "_");
        return "LANNER" + thrown.substring("java.lang.".length()).replaceAll("[A-Z]", "_$0").toUpperCase();
    }

    private static void declare(String name, Object array) {
        String type = C_TYPES.get(array.getClass().componentType());
        C.append("static %s %s[%d] = {%s};\n".formatted(type, name, Array.getLength(array) + 1, join(array, Oracle::literal)));
    }

    private static void compare(String name, Object array) {
        C.append("{ ");
        declare("expected", array);
        C.append("for (int i = 0; i < %d; i++) SAME(%s[i], expected[i]); }\n".formatted(Array.getLength(array), name));
    }

    private static boolean isArray(Object value) {
        return value != null && value.getClass().isArray();
    }

    private static String join(Object array, Function<Object, String> each) {
        return IntStream.range(0, Array.getLength(array)).mapToObj(i -> each.apply(Array.get(array, i)))
                .collect(Collectors.joining(", "));
    }

    private static String show(Object value) {
        return isArray(value) ? "[" + join(value, String::valueOf) + "]" : String.valueOf(value);
    }

    private static String literal(Object value) {
        return switch (value) {
            case Float f -> literal(f.doubleValue());
            case Double d -> Double.toHexString(d).replace("NaN", "NAN").replace("Infinity", "INFINITY");
            case Long l -> "(int64_t) 0x" + Long.toHexString(l);
            case Character c -> Integer.toString(c);
            default -> value.toString();
        };
    }
}
