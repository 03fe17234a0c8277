import java.nio.file.Path;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A compiler under comparison. Only Lanner's sides have an executable and options. */
record Side(String name, Kind kind, Path executable, List<String> options) {
    enum Kind { C2, GRAAL, LANNER, PORT }

    static final String ABOVE_C2 = "above-c2", REPLACE_C2 = "replace-c2";
    static final List<String> BUILT_IN = List.of("c2", "control", "lanner", "graal");
    /** This side is Lanner in place of C2, with all the warm-up that it needs. */
    static final String WARMED = "warmed";
    /** This side is no JVM, but the program's port to C. */
    static final String PORT = "port";
    static final Side C2 = new Side("c2", Kind.C2, null, List.of());

    private static final int MAX_WARM_UP_FACTOR = 5;
    private static final Pattern DEFINITION = Pattern.compile("([\\w.+-]+)=((?!-).*?)??(?:(?:(?<==)|\\s+)(-.*))?");
    private static final Pattern TIER_OPTION = Pattern.compile("(?:^| )--tier[= ](\\S+)");

    static Side builtIn(String name, Path lanner) throws Failure {
        return switch (name) {
            case "c2", "control" -> new Side(name, Kind.C2, null, List.of());
            case "graal" -> new Side(name, Kind.GRAAL, null, List.of());
            case "lanner" -> new Side(name, Kind.LANNER, lanner, List.of());
            case WARMED -> new Side(name, Kind.LANNER, lanner, List.of("--tier", REPLACE_C2));
            case PORT -> new Side(name, Kind.PORT, null, List.of());
            default -> throw Failure.badInput(
                    "there is no side '" + name + "': the sides are c2, control, lanner, warmed, graal, port and those of --side");
        };
    }

    /** Reads {@code NAME=FILE OPTION...}, in which the file or the options may be missing. */
    static Side define(String definition, Path caller, Path lanner) throws Failure {
        Matcher parts = DEFINITION.matcher(definition);
        if (!parts.matches()) throw Failure.badInput("--side takes NAME=FILE, and then any options, not '" + definition + "'");
        String name = parts.group(1);
        if (isReserved(name)) {
            throw Failure.badInput("--side needs a name of its own, not " + name);
        }
        Path executable = parts.group(2) == null ? lanner : caller.resolve(parts.group(2));
        List<String> options = parts.group(3) == null ? List.of() : List.of(parts.group(3).split("\\s+"));
        return new Side(name, Kind.LANNER, executable, options);
    }

    private static boolean isReserved(String name) {
        return BUILT_IN.contains(name) || name.equals(WARMED) || name.equals(PORT);
    }

    boolean warmsUpFully() {
        return name.equals(WARMED);
    }

    double longestWarmUp(double usualSeconds) {
        return warmsUpFully() ? MAX_WARM_UP_FACTOR * usualSeconds : usualSeconds;
    }

    /** The tier that this side's options name, or else the given one. It is empty without Lanner. */
    String tier(String usual) {
        if (kind != Kind.LANNER) return "";
        Matcher option = TIER_OPTION.matcher(String.join(" ", options));
        return option.find() ? option.group(1) : usual;
    }

    /** How tables and the chart write a side's name. */
    static String title(String name) {
        if (!isReserved(name)) return name;
        return Character.toUpperCase(name.charAt(0)) + name.substring(1);
    }
}
