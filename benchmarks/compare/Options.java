import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;

/** The command line. */
final class Options {
    static final String USAGE = """
            usage: benchmarks/run [OPTION]... [GROUP|PROGRAM]...

            The groups are loops, objects, applications and intrinsics. The default is all of them.

              --list            name the programs
              --seconds N       how long each run lasts (default 10; 40 for applications, 5 for intrinsics)
              --rounds N        runs per side, of which the best counts (default 3)
              --sides LIST      any of c2, lanner and graal (default c2,lanner)
              --tier TIER       replace-c2 (default), or above-c2, where each run lasts 54 seconds
              --graal-warm-up N seconds more for Graal, which first compiles itself (default 20)
              --jvm OPTION      a JVM option for every side, such as -XX:+UseParallelGC
              --warm-up         instead, time the applications' start with a cold and a warm cache
              --fleet           instead, compare eight JVMs on one server with eight that compile alone
              --json FILE       keep the results here; what FILE holds stays, unless it is measured again
              --merge FILE      take in another file's results; may be repeated
              --add             add rounds to the earlier ones, rather than replace them
              --report          measure nothing, and report on --json and --merge
              --parts           also show each part of the micro-benchmarks
              --svg FILE        draw the chart
              --docs            write the tables and the chart into docs/performance.md

            BENCHMARK_LANNER=FILE measures that build of lanner, and builds nothing.

            Examples:
              benchmarks/run --seconds 5 --rounds 1 Fft RayTracer
              benchmarks/run --json target/results.json applications
              benchmarks/run --json target/results.json --sides lanner --parts Strings
              benchmarks/run --json target/results.json --report --docs""";

    private Double seconds;
    double graalWarmUp = 20;
    int rounds = 3;
    String tier = "replace-c2";
    Set<Side> sides = EnumSet.of(Side.C2, Side.LANNER);
    final List<String> jvm = new ArrayList<>(), filters = new ArrayList<>();
    final List<Path> merge = new ArrayList<>();
    Path json, svg;
    boolean help, list, add, report, parts, docs, warmUp, fleet;

    Options(String[] args) throws Failure {
        for (int i = 0; i < args.length; i++) {
            switch (args[i]) {
                case "-h", "--help" -> help = true;
                case "--list" -> list = true;
                case "--warm-up" -> warmUp = true;
                case "--fleet" -> fleet = true;
                case "--add" -> add = true;
                case "--report" -> report = true;
                case "--parts" -> parts = true;
                case "--docs" -> docs = true;
                case String word when !word.startsWith("-") -> filters.add(word);
                case String word -> {
                    String[] halves = word.split("=", 2);
                    set(halves[0], halves.length == 2 ? halves[1] : ++i < args.length ? args[i] : "");
                }
            }
        }
    }

    boolean isAboveC2() {
        return tier.equals("above-c2");
    }

    double seconds(Program program, Side side) {
        // Above C2, the quarter that counts starts after 40 seconds.
        double usual = isAboveC2() ? 54 : switch (program.group()) {
            case Program.APPLICATIONS -> 40;
            case "intrinsics" -> 5;
            default -> 10;
        };
        return (seconds == null ? usual : seconds) + (side == Side.GRAAL ? graalWarmUp : 0);
    }

    private void set(String option, String value) throws Failure {
        String number = "\\d{1,6}(\\.\\d+)?";
        switch (option) {
            case "--seconds" -> seconds = Double.valueOf(require(option, value, "(?=.*[1-9])" + number, "a positive number"));
            case "--graal-warm-up" -> graalWarmUp = Double.parseDouble(require(option, value, number, "a number"));
            case "--rounds" -> rounds = Integer.parseInt(require(option, value, "[1-9]\\d{0,5}", "a positive whole number"));
            case "--tier" -> tier = require(option, value, "(replace|above)-c2", "replace-c2 or above-c2");
            case "--jvm" -> jvm.add(require(option, value, "-.+", "a JVM option"));
            case "--json" -> json = path(option, value);
            case "--merge" -> merge.add(path(option, value));
            case "--svg" -> svg = path(option, value);
            case "--sides" -> {
                sides = EnumSet.noneOf(Side.class);
                for (String name : value.split(",", -1)) sides.add(Side.named(name));
            }
            default -> throw new Failure(2, "there is no option " + option + "\n" + USAGE);
        }
    }

    private static Path path(String option, String value) throws Failure {
        return Path.of(System.getProperty("caller", "")).resolve(require(option, value, "[^-].*", "a file"));
    }

    private static String require(String option, String value, String pattern, String expected) throws Failure {
        if (!value.matches(pattern)) throw new Failure(2, option + " takes " + expected + ", not '" + value + "'");
        return value;
    }
}
