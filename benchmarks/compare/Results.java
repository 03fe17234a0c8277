import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;

/** All that a run has measured so far. The file of {@code --json} is this record. */
record Results(Setup setup, List<Fork> forks) {
    record Setup(String processor, String jdk, List<Build> sides, List<String> jvmOptions, String tier, String warmUp, int rounds,
            boolean pollute) {}

    /** The version and the options are empty for C2. */
    record Build(String name, String version, String options) {}

    /** One program in one set of fresh JVMs. Each side has either a run or a failure. */
    record Fork(Group group, String program, int number, double warmUpSeconds, double otherCpuPercent, Map<String, Run> runs,
            Map<String, String> failures) {}

    /**
     * One JVM. The lists have the cost of a unit of work in each round. The tier is empty without Lanner.
     * {@code hasCode} says whether any of the compiler's code was in use at the end.
     * {@code compilingPercent} is the optimizing compilers' share of the side's CPU time after the warm-up.
     * The last three are what Lanner reported at the end of the warm-up, or null.
     */
    record Run(String tier, boolean hasCode, List<Double> unitNanos, Map<String, List<Double>> partNanos, double idleCpuMs,
            double compilingPercent, double compileCpuMs, double codeBytes, double compilerMemoryMb,
            Double share, Double speed, Double speedError) {}

    static Results read(Path file) throws IOException, Failure {
        if (!Files.isRegularFile(file)) throw Failure.badInput("there is no file " + file);
        try {
            Results results = Json.read(new String(Files.readAllBytes(file), StandardCharsets.UTF_8), Results.class);
            results.check();
            return results;
        } catch (Failure failure) {
            throw Failure.badInput("cannot read the results in " + file + ": " + failure.getMessage());
        }
    }

    private void check() throws Failure {
        if (setup.sides().size() < 2 || setup.rounds() < 1) throw new Failure("they need two sides and a round");
        for (Fork fork : forks) {
            for (Run run : fork.runs().values()) {
                List<List<Double>> series = new ArrayList<>(run.partNanos().values());
                series.add(run.unitNanos());
                if (series.stream().anyMatch(costs -> costs.size() != setup.rounds() || costs.stream().anyMatch(cost -> cost <= 0))) {
                    throw new Failure(fork.program() + " lacks a positive time for each round");
                }
            }
        }
    }

    /** An interrupted command leaves the earlier file whole. */
    void write(Path file) throws IOException {
        Path fresh = Path.of(file + ".new");
        Files.createDirectories(fresh.toAbsolutePath().getParent());
        Files.writeString(fresh, Json.write(this));
        Files.move(fresh, file, StandardCopyOption.ATOMIC_MOVE);
    }

    void requireSetup(Setup current, Path file) throws Failure {
        if (setup.equals(current)) return;
        StringBuilder message = new StringBuilder(file + " is from another run, and cannot be resumed:");
        Map<String, Object> now = Json.members(current);
        Json.members(setup).forEach((key, before) -> {
            if (!before.equals(now.get(key))) message.append("\n  %s was %s\n  %s is  %s".formatted(key, before, key, now.get(key)));
        });
        throw Failure.badInput(message.toString());
    }

    /** A fork in which a side failed is to be measured again. */
    boolean has(Program program, int number) {
        return forks(program.name()).stream().anyMatch(fork -> fork.number() == number && fork.failures().isEmpty());
    }

    void put(Fork fresh) {
        forks.removeIf(fork -> fork.program().equals(fresh.program()) && fork.number() == fresh.number());
        forks.add(fresh);
    }

    List<String> sides() {
        return setup.sides().stream().map(Build::name).toList();
    }

    List<Group> groups() {
        return forks.stream().map(Fork::group).distinct().sorted().toList();
    }

    List<String> programs(Group group) {
        return forks(group).stream().map(Fork::program).distinct().sorted().toList();
    }

    List<Fork> forks(Group group) {
        return forks.stream().filter(fork -> fork.group() == group).toList();
    }

    List<Fork> forks(String program) {
        return forks.stream().filter(fork -> fork.program().equals(program)).sorted(Comparator.comparingInt(Fork::number)).toList();
    }

    static List<Run> runs(List<Fork> forks, String side) {
        return forks.stream().filter(fork -> fork.runs().containsKey(side)).map(fork -> fork.runs().get(side)).toList();
    }
}
