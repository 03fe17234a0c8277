import java.io.IOException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;

/** Measures the programs by turns, and reports. Started by {@code benchmarks/run}. */
final class Compare {
    public static void main(String[] args) throws InterruptedException {
        try {
            run(new Options(args));
        } catch (Failure failure) {
            System.err.println("benchmarks/run: " + failure.getMessage());
            System.exit(failure.exitStatus);
        } catch (IOException error) {
            System.err.println("benchmarks/run: " + (error instanceof FileSystemException ? error : error.getMessage()));
            System.exit(1);
        }
    }

    private static void run(Options options) throws IOException, InterruptedException, Failure {
        if (options.help) {
            System.out.println(Options.USAGE);
        } else if (options.list) {
            for (Program program : Program.select(options.filters)) System.out.println(program.group() + " " + program.name());
        } else if (options.steady) {
            SteadyLoad.measure(options);
        } else if (options.warmUp || options.fleet) {
            Reuse.measure(options);
        } else {
            report(options, options.report ? Comparison.of(Results.read(options.json), options.baseline) : measure(options));
        }
    }

    private static Comparison measure(Options options) throws IOException, InterruptedException, Failure {
        List<Program> programs = Program.select(options.filters);
        Launcher launcher = new Launcher(options, new Children());
        Results results = resume(options, launcher.setup());
        Comparison comparison = Comparison.of(results, options.baseline);
        if (options.docs) Docs.requireFit(comparison, programs.stream().map(Program::name).toList());
        // A file that cannot be written must show now, and not after the first program.
        if (options.json != null) results.write(options.json);

        // Forks are the outer loop, so that a run that is cut off has every program.
        List<Match> matches = new ArrayList<>();
        for (int fork = 1; fork <= options.forks; fork++) {
            for (Program program : programs) {
                if (!results.has(program, fork)) matches.add(new Match(launcher, program, fork));
            }
        }
        int total = options.forks * programs.size();
        System.err.printf("%d of %d forks to measure, in about %s%n", matches.size(), total, duration(matches));
        if (!matches.isEmpty()) launcher.compile(programs);
        while (!matches.isEmpty()) {
            Results.Fork fork = matches.removeFirst().play();
            launcher.requireSameBuilds();
            results.put(fork);
            if (options.json != null) results.write(options.json);
            System.err.printf("[%d/%d] %s, fork %d: %s; %s left%n", total - matches.size(), total, fork.program(), fork.number(),
                    summary(comparison, fork), duration(matches));
        }
        return comparison;
    }

    private static Results resume(Options options, Results.Setup setup) throws IOException, Failure {
        if (options.json == null || !Files.exists(options.json)) return new Results(setup, new ArrayList<>());
        Results results = Results.read(options.json);
        results.requireSetup(setup, options.json);
        return results;
    }

    private static String duration(List<Match> matches) {
        long seconds = Math.round(matches.stream().mapToDouble(Match::expectedSeconds).sum());
        if (seconds < 120) return seconds + " s";
        return (seconds < 3600 ? "" : seconds / 3600 + " h ") + seconds / 60 % 60 + " min";
    }

    private static String summary(Comparison comparison, Results.Fork fork) {
        StringJoiner speeds = new StringJoiner(", ");
        for (String side : comparison.rivals()) {
            Speed speed = comparison.speed(List.of(fork), side, Results.Run::unitNanos);
            speeds.add(side + " " + (speed.isKnown() ? Table.format("%.2fx", speed.mean()) : "unknown"));
        }
        return speeds + Table.format("; other load %.0f%%", fork.otherCpuPercent());
    }

    private static void report(Options options, Comparison comparison) throws IOException, Failure {
        List<Results.Fork> forks = comparison.results().forks();
        if (forks.isEmpty()) throw Failure.badInput(options.json + " holds no results yet");
        System.out.print(Report.of(comparison, options.parts));
        if (options.svg != null) Files.writeString(options.svg, Chart.of(comparison));
        if (options.docs) Docs.write(comparison);
        long failed = forks.stream().filter(fork -> !fork.failures().isEmpty()).count();
        if (failed > 0) throw new Failure("a side failed in " + failed + " of " + forks.size() + " forks");
    }
}
