import java.lang.reflect.ParameterizedType;
import java.lang.reflect.RecordComponent;
import java.lang.reflect.Type;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Records as JSON, with their components in snake case. A reader ignores members that its record lacks.
 * Only a component of type {@code Double} may be null or missing.
 * This is no library, because the workloads must run on a machine without Maven.
 */
final class Json {
    private static final Pattern STRING = Pattern.compile("\"((?:[^\"\\\\]++|\\\\.)*+)\"");
    private static final Pattern ESCAPE = Pattern.compile("\\\\(u\\p{XDigit}{4}|.)");
    private static final Pattern NUMBER = Pattern.compile("-?\\d+(\\.\\d+)?([eE][-+]?\\d+)?");
    private static final int MAX_DEPTH = 50;

    private final String text;
    private int position;

    private Json(String text) {
        this.text = text;
    }

    static <T extends Record> T read(String text, Class<T> type) throws Failure {
        Json parser = new Json(text);
        Object value = parser.parseValue(0);
        parser.skipSpace();
        if (parser.position < text.length()) throw parser.malformed();
        return type.cast(bind(value, type, "the whole"));
    }

    static String write(Object value) {
        return switch (value) {
            case null -> "null";
            case Record record -> write(members(record)) + "\n";
            case Map<?, ?> map -> map.entrySet().stream().map(member -> write(member.getKey()) + ": " + write(member.getValue()))
                    .collect(Collectors.joining(", ", "{", "}"));
            case List<?> list -> list.stream().map(Json::write).collect(Collectors.joining(", ", "[", "]"));
            case Double number -> BigDecimal.valueOf(number).stripTrailingZeros().toPlainString();
            case Number number -> number.toString();
            case Boolean flag -> flag.toString();
            default -> value.toString().chars()
                    .mapToObj(unit -> unit < ' ' || unit == '"' || unit == '\\' ? "\\u%04x".formatted(unit) : String.valueOf((char) unit))
                    .collect(Collectors.joining("", "\"", "\""));
        };
    }

    static Map<String, Object> members(Record record) {
        Map<String, Object> members = new LinkedHashMap<>();
        for (RecordComponent component : record.getClass().getRecordComponents()) {
            try {
                members.put(key(component), component.getAccessor().invoke(record));
            } catch (ReflectiveOperationException error) {
                throw new AssertionError(error);
            }
        }
        return members;
    }

    private static String key(RecordComponent component) {
        return component.getName().replaceAll("[A-Z]", "_$0").toLowerCase(Locale.ROOT);
    }

    private static Object bind(Object value, Type type, String name) throws Failure {
        if (value instanceof String && type == String.class || value instanceof Boolean && type == boolean.class) return value;
        if (value instanceof Double number && Double.isFinite(number)) {
            if (type == double.class || type == Double.class) return number;
            if (type == int.class && number == number.intValue()) return number.intValue();
        }
        if (type instanceof ParameterizedType generic) {
            Type[] arguments = generic.getActualTypeArguments();
            if (value instanceof List<?> list && generic.getRawType() == List.class) {
                List<Object> bound = new ArrayList<>();
                for (Object element : list) bound.add(bind(element, arguments[0], name));
                return bound;
            }
            if (value instanceof Map<?, ?> map && generic.getRawType() == Map.class) {
                Map<Object, Object> bound = new LinkedHashMap<>();
                for (Map.Entry<?, ?> member : map.entrySet()) bound.put(member.getKey(), bind(member.getValue(), arguments[1], name));
                return bound;
            }
        }
        if (type instanceof Class<?> target) {
            if (value instanceof Map<?, ?> map && target.isRecord()) return bindRecord(map, target);
            for (Object constant : target.isEnum() ? target.getEnumConstants() : new Object[0]) {
                if (constant.toString().equals(value)) return constant;
            }
        }
        throw new Failure(name + " is missing or wrong");
    }

    private static Object bindRecord(Map<?, ?> members, Class<?> type) throws Failure {
        RecordComponent[] components = type.getRecordComponents();
        List<Object> values = new ArrayList<>();
        for (RecordComponent component : components) {
            Object member = members.get(key(component));
            boolean isUnknown = member == null && component.getType() == Double.class;
            values.add(isUnknown ? null : bind(member, component.getGenericType(), key(component)));
        }
        try {
            Class<?>[] types = Stream.of(components).map(RecordComponent::getType).toArray(Class<?>[]::new);
            return type.getDeclaredConstructor(types).newInstance(values.toArray());
        } catch (ReflectiveOperationException error) {
            throw new AssertionError(error);
        }
    }

    private Object parseValue(int depth) throws Failure {
        if (depth > MAX_DEPTH) throw malformed();
        if (accept("null")) return null;
        if (accept("true")) return true;
        if (accept("false")) return false;
        if (accept("[")) {
            List<Object> list = new ArrayList<>();
            while (!accept("]")) {
                if (!list.isEmpty() && !accept(",")) throw malformed();
                list.add(parseValue(depth + 1));
            }
            return list;
        }
        if (accept("{")) {
            Map<String, Object> map = new LinkedHashMap<>();
            while (!accept("}")) {
                if (!map.isEmpty() && !accept(",")) throw malformed();
                String key = parseString();
                if (!accept(":")) throw malformed();
                map.put(key, parseValue(depth + 1));
            }
            return map;
        }
        return text.startsWith("\"", position) ? parseString() : Double.valueOf(expect(NUMBER).group());
    }

    private String parseString() throws Failure {
        return ESCAPE.matcher(expect(STRING).group(1)).replaceAll(escape -> Matcher.quoteReplacement(unescape(escape.group(1))));
    }

    private static String unescape(String code) {
        if (code.length() > 1) return Character.toString(Integer.parseInt(code.substring(1), 16));
        return "bfnrt".contains(code) ? ("\\" + code).translateEscapes() : code;
    }

    private Matcher expect(Pattern token) throws Failure {
        skipSpace();
        Matcher match = token.matcher(text).region(position, text.length());
        if (!match.lookingAt()) throw malformed();
        position = match.end();
        return match;
    }

    private boolean accept(String token) {
        skipSpace();
        if (!text.startsWith(token, position)) return false;
        position += token.length();
        return true;
    }

    private void skipSpace() {
        while (position < text.length() && Character.isWhitespace(text.charAt(position))) position++;
    }

    private Failure malformed() {
        return new Failure("it is not JSON at character " + position);
    }
}
