import java.math.BigDecimal;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.StringJoiner;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** What one JVM gave. In JSON it is a flat object whose strings need no escapes. */
record Run(String group, String program, Side side, String setup, String build, String checksum, Map<String, Double> figures) {
    static final String STEADY = "steady_ms", SECONDS = "seconds", PART = "part.";
    static final String COMPILE = "compile_ms", CODE = "code_bytes", MEMORY = "compiler_memory_mb";

    private static final Pattern MEMBER = Pattern.compile("\"([^\"]+)\"\\s*:\\s*(?:\"([^\"]*)\"|(\\d+(?:\\.\\d+)?(?:[eE][-+]?\\d+)?))");

    static String plain(String text) {
        return text.replaceAll("[\"\\\\{}\\p{Cntrl}]", "?");
    }

    static Run fromJson(String object) throws Failure {
        Map<String, String> texts = new LinkedHashMap<>();
        Map<String, Double> figures = new LinkedHashMap<>();
        for (Matcher member = MEMBER.matcher(object); member.find();) {
            if (member.group(2) != null) texts.put(member.group(1), member.group(2));
            else figures.put(member.group(1), Double.valueOf(member.group(3)));
        }
        for (String key : new String[] {"group", "program", "side", "setup", "build", "checksum"}) {
            if (!texts.containsKey(key)) throw new Failure(2, "a run has no " + key);
        }
        for (String key : new String[] {STEADY, SECONDS}) {
            if (figures.getOrDefault(key, 0.0) <= 0) throw new Failure(2, "a run has no " + key);
        }
        if (!Program.GROUPS.contains(texts.get("group"))) throw new Failure(2, "there is no group " + texts.get("group"));
        return new Run(texts.get("group"), texts.get("program"), Side.named(texts.get("side")), texts.get("setup"),
                texts.get("build"), texts.get("checksum"), figures);
    }

    String toJson() {
        StringJoiner members = new StringJoiner(", ", "{", "}");
        members.add("\"group\": \"%s\", \"program\": \"%s\", \"side\": \"%s\"".formatted(group, program, side));
        figures.forEach((name, value) -> members.add("\"" + name + "\": " + BigDecimal.valueOf(value).toPlainString()));
        members.add("\"checksum\": \"%s\", \"build\": \"%s\", \"setup\": \"%s\"".formatted(checksum, build, setup));
        return members.toString();
    }
}
