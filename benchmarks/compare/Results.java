import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Runs from one machine, JDK and set of JVM options, however many commands measured them. */
final class Results {
    private static final Pattern FILE = Pattern.compile("(?s)\\s*\\{\\s*\"runs\"\\s*:\\s*\\[(.*)\\]\\s*\\}\\s*");

    private List<Run> runs = List.of();

    static List<Run> read(Path file) throws IOException, Failure {
        if (!Files.isRegularFile(file)) throw new Failure(2, "there is no file " + file);
        Matcher whole = FILE.matcher(new String(Files.readAllBytes(file), java.nio.charset.StandardCharsets.UTF_8));
        try {
            if (!whole.matches()) throw new Failure(2, "it has no whole list of runs");
            List<Run> runs = new ArrayList<>();
            for (Matcher object = Pattern.compile("\\{[^{}]*\\}").matcher(whole.group(1)); object.find();) {
                runs.add(Run.fromJson(object.group()));
            }
            return runs;
        } catch (Failure e) {
            throw new Failure(2, "cannot read the results in " + file + ": " + e.getMessage());
        }
    }

    /** An interrupted command leaves the earlier file whole. */
    void write(Path file) throws IOException {
        Path fresh = Path.of(file + ".new");
        Files.createDirectories(fresh.toAbsolutePath().getParent());
        Files.writeString(fresh, runs.stream().map(Run::toJson).collect(Collectors.joining(",\n  ", "{\"runs\": [\n  ", "\n]}\n")));
        Files.move(fresh, file, StandardCopyOption.ATOMIC_MOVE);
    }

    /** Unless they add to them, the fresh runs replace the earlier ones of the same program and side. */
    void take(List<Run> fresh, boolean add) throws Failure {
        List<Run> all = new ArrayList<>(runs);
        all.removeIf(old -> add ? fresh.contains(old)
                : fresh.stream().anyMatch(it -> it.program().equals(old.program()) && it.side() == old.side()));
        all.addAll(fresh);
        runs = all;
        for (Run run : fresh) {
            requireSetup(run.setup());
            for (Run other : runs) {
                if (other.program().equals(run.program()) && !other.checksum().equals(run.checksum())) {
                    throw new Failure(1, "the checksum of %s is %s on %s and %s on %s"
                            .formatted(run.program(), run.checksum(), run.side(), other.checksum(), other.side()));
                }
            }
        }
    }

    void requireSetup(String setup) throws Failure {
        if (!runs.isEmpty() && !runs.getFirst().setup().equals(setup)) {
            throw new Failure(2, "these results do not compare:\n  " + runs.getFirst().setup() + "\n  " + setup);
        }
    }

    List<Run> runs() {
        return runs;
    }

    List<String> groups() {
        return Program.GROUPS.stream().filter(group -> !programs(group).isEmpty()).toList();
    }

    List<String> programs(String group) {
        return runs.stream().filter(it -> it.group().equals(group)).map(Run::program).distinct().sorted().toList();
    }

    /** The sides that are compared with C2 in this group. */
    List<Side> rivals(String group) {
        return runs.stream().filter(it -> it.group().equals(group) && it.side() != Side.C2).map(Run::side).distinct().sorted().toList();
    }

    /** One figure of each round, sorted. */
    double[] figures(String program, Side side, String name) {
        return runs.stream().filter(it -> it.program().equals(program) && it.side() == side && it.figures().containsKey(name))
                .mapToDouble(it -> it.figures().get(name)).sorted().toArray();
    }

    Speed speed(String program, Side side, String figure) {
        return Speed.of(figures(program, Side.C2, figure), figures(program, side, figure));
    }

    Speed meanSpeed(String group, Side side) {
        return Speed.mean(programs(group).stream().map(it -> speed(it, side, Run.STEADY)).toList());
    }
}
