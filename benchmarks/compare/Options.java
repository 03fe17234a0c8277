import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** The command line. */
final class Options {
    static final String USAGE = """
            usage: benchmarks/run [OPTION]... [GROUP|PROGRAM]...

            Warms one JVM for each side, alone, then lets them work in alternating turns of 250 ms.
            The groups are loops, nests, objects, applications, services and intrinsics. The default is all of them.

              --list            name the programs
              --sides LIST      any of c2, control, lanner, warmed, graal and port (default c2,control,lanner);
                                warmed is replace-c2, warmed up until it has stopped compiling;
                                port is a program's port to C, which the nests have
              --side NAME=SPEC  add a build of Lanner: its file, its options, or both; may be repeated,
                                and takes the place of lanner in the default sides
              --baseline NAME   the side that the others are compared with (default c2, or else the first)
              --tier TIER       above-c2 or replace-c2 (default above-c2, but replace-c2 for intrinsics)
              --seconds N       each JVM's warm-up, from its launch (default 5 to 60, by program)
              --rounds N        the turns that count, for each JVM (default 12)
              --forks N         how often to repeat with fresh JVMs (default 3)
              --pollute         first pollute the JDK's profiles in each JVM, as a framework's start does
              --jvm OPTION      a JVM option for every side, such as -XX:+UseParallelGC; may be repeated
              --json FILE       keep the results here, and resume from what FILE holds
              --report          measure nothing, and report on --json
              --parts           also show each part of the micro-benchmarks
              --svg FILE        draw the chart
              --docs            run all four sides, and write the tables and the chart into docs/performance.md
              --warm-up         instead, time the programs' start with a cold and a warm cache
              --fleet           instead, compare eight JVMs on one server with eight that compile alone
              --steady          instead, load each service for 600 s: its latency, its start, and what Lanner costs

            BENCHMARK_LANNER=FILE measures that build of lanner, and builds nothing.

            Examples:
              benchmarks/run --forks 1 Fft RayTracer
              benchmarks/run --side old=/tmp/lanner --side new= --baseline old applications
              benchmarks/run --side 'replacing=--tier replace-c2' --sides c2,lanner services
              benchmarks/run --json target/results.json --docs""";

    private static final Path CALLER = Path.of(System.getProperty("caller", ""));
    private static final String CHOSEN_LANNER = System.getenv().getOrDefault("BENCHMARK_LANNER", "");

    /** The build of the side {@code lanner}, and of any other that names none. */
    final Path lanner = CHOSEN_LANNER.isEmpty() ? Path.of(System.getenv("CARGO_TARGET_DIR"), "release/lanner").toAbsolutePath()
            : CALLER.resolve(CHOSEN_LANNER);
    final List<String> jvm = new ArrayList<>(), filters = new ArrayList<>();
    final List<Side> sides;
    int rounds = 12, forks = 3;
    /** These are null unless given. */
    Double seconds;
    String tier, baseline;
    Path json, svg;
    boolean help, list, report, parts, docs, pollute, warmUp, fleet, steady;

    private final Map<String, Side> definedSides = new LinkedHashMap<>();
    private String sideNames;

    Options(String[] args) throws Failure {
        for (int i = 0; i < args.length; i++) {
            switch (args[i]) {
                case "-h", "--help" -> help = true;
                case "--list" -> list = true;
                case "--warm-up" -> warmUp = true;
                case "--fleet" -> fleet = true;
                case "--steady" -> steady = true;
                case "--report" -> report = true;
                case "--parts" -> parts = true;
                case "--docs" -> docs = true;
                case "--pollute" -> pollute = true;
                case String word when !word.startsWith("-") -> filters.add(word);
                case String word when word.contains("=") -> set(word.split("=", 2)[0], word.split("=", 2)[1]);
                case String word -> set(word, ++i < args.length ? args[i] : "");
            }
        }
        sides = warmUp || fleet ? List.of(Side.builtIn("lanner", lanner)) : chooseSides();
        if (report && json == null) throw Failure.badInput("--report needs the file of results, as --json FILE");
        if (report && !filters.isEmpty()) throw Failure.badInput("--report takes no group or program");
        if (steady && (warmUp || fleet || report || docs || json != null || svg != null)) {
            throw Failure.badInput("--steady takes only --sides, --side, --forks, --seconds, --tier, --pollute and --jvm");
        }
        boolean hasOptionOfTurns = report || docs || json != null || svg != null || sideNames != null || !definedSides.isEmpty();
        if ((warmUp || fleet) && (hasOptionOfTurns || warmUp == fleet)) {
            throw Failure.badInput("--warm-up and --fleet each run alone, with --seconds, --tier, --pollute and --jvm");
        }
    }

    boolean needsReleaseBuild() {
        return CHOSEN_LANNER.isEmpty() && sides.stream().anyMatch(side -> lanner.equals(side.executable()));
    }

    double warmUpSeconds(Program program) {
        return seconds == null ? program.usualWarmUpSeconds() : seconds;
    }

    /** Within a micro-benchmark's usual warm-up, Graal has not even compiled itself. */
    List<Side> sides(Program program) {
        if (program.group() != Group.INTRINSICS || seconds != null) return sides;
        return sides.stream().filter(side -> side.kind() != Side.Kind.GRAAL).toList();
    }

    /** The tier above C2 passes over most micro-benchmarks, so they would show nothing of Lanner's intrinsics. */
    String tier(Program program) {
        if (tier != null) return tier;
        return program.group() == Group.INTRINSICS ? Side.REPLACE_C2 : Side.ABOVE_C2;
    }

    private List<Side> chooseSides() throws Failure {
        String usual = definedSides.isEmpty() ? "c2,control,lanner" : "c2,control";
        if (docs) usual = String.join(",", Side.BUILT_IN);
        Map<String, Side> chosen = new LinkedHashMap<>();
        for (String name : (sideNames == null ? usual : sideNames).split(",", -1)) {
            Side side = definedSides.containsKey(name) ? definedSides.get(name) : Side.builtIn(name.toLowerCase(Locale.ROOT), lanner);
            if (chosen.put(side.name(), side) != null) throw Failure.badInput("--sides names " + name + " twice");
        }
        chosen.putAll(definedSides);
        if (chosen.size() < 2) throw Failure.badInput("turns need at least two sides");
        return List.copyOf(chosen.values());
    }

    private void set(String option, String value) throws Failure {
        switch (option) {
            case "--seconds" -> seconds = Double.valueOf(require(option, value, "(?=.*[1-9])\\d{1,4}(\\.\\d+)?", "a positive number"));
            case "--rounds" -> rounds = count(option, value);
            case "--forks" -> forks = count(option, value);
            case "--tier" -> tier = require(option, value, "(replace|above)-c2", "above-c2 or replace-c2");
            case "--jvm" -> jvm.add(require(option, value, "-.+", "a JVM option"));
            case "--json" -> json = path(option, value);
            case "--svg" -> svg = path(option, value);
            case "--baseline" -> baseline = require(option, value, "[^-].*", "a side");
            case "--sides" -> sideNames = value;
            case "--side" -> {
                Side side = Side.define(value, CALLER, lanner);
                if (definedSides.put(side.name(), side) != null) throw Failure.badInput("--side defines " + side.name() + " twice");
            }
            default -> throw Failure.badInput("there is no option " + option + "\n" + USAGE);
        }
    }

    private static int count(String option, String value) throws Failure {
        return Integer.parseInt(require(option, value, "[1-9]\\d{0,3}", "a positive whole number"));
    }

    private static Path path(String option, String value) throws Failure {
        return CALLER.resolve(require(option, value, "[^-].*", "a file"));
    }

    private static String require(String option, String value, String pattern, String expected) throws Failure {
        if (!value.matches(pattern)) throw Failure.badInput(option + " takes " + expected + ", not '" + value + "'");
        return value;
    }
}
