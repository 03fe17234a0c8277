package fuzz.drive;

import fuzz.generate.Generator;
import fuzz.tree.Node;
import fuzz.tree.Parser;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** The command behind scripts/fuzz. It exits with 1 if a program fails, and with 2 if nothing could be tested. */
public final class Fuzz {
    /** The programs of one JVM. */
    private record Job(Jvm jvm, int count, IntFunction<String> name, IntFunction<Node> program) {
        List<Node> programs() {
            return IntStream.range(0, count).mapToObj(program).toList();
        }
    }

    private Fuzz() {}

    public static void main(String[] arguments) throws InterruptedException {
        if (List.of(arguments).contains("--help")) {
            System.out.println(Options.USAGE);
            return;
        }
        try {
            var options = new Options(arguments);
            List<Job> jobs = options.replay == null ? seeded(options) : saved(options);
            if (options.prints) {
                jobs.forEach(job -> job.programs().forEach(it -> System.out.print(it.pretty())));
            } else {
                System.exit(run(options, jobs));
            }
        } catch (IOException | IllegalArgumentException | ExecutionException e) {
            System.err.println("fuzz: " + (e instanceof ExecutionException ? e.getCause() : e).getMessage());
            System.exit(2);
        }
    }

    /** A seed's setting does not depend on where the run starts. */
    private static List<Job> seeded(Options options) {
        var jobs = new ArrayList<Job>();
        long end = options.from + options.count;
        for (long next = options.from; next < end; next = (next / options.batch + 1) * options.batch) {
            long number = next / options.batch;
            Setting inTurn = Setting.values()[(int) (number % Setting.values().length)];
            var jvm = new Jvm(options, options.setting == null ? inTurn : options.setting, next, false);
            long[] seeds = LongStream.range(next, Math.min(end, (number + 1) * options.batch))
                    .filter(seed -> Generator.features(seed).containsAll(options.features)).toArray();
            if (seeds.length > 0) {
                jobs.add(new Job(jvm, seeds.length, i -> "seed " + seeds[i], i -> Generator.program(seeds[i])));
            }
        }
        if (jobs.isEmpty()) {
            throw new IllegalArgumentException("none of these seeds has " + options.features);
        }
        return jobs;
    }

    private static List<Job> saved(Options options) throws IOException {
        List<Path> files = List.of();
        if (Files.exists(options.replay)) {
            try (var below = Files.walk(options.replay)) {
                files = below.filter(it -> it.toString().endsWith(".tree")).sorted().toList();
            }
        }
        if (files.isEmpty()) {
            throw new IOException("there is no .tree file at " + options.replay);
        }
        var programs = new ArrayList<Node>();
        for (Path file : files) {
            programs.add(Parser.parse(Files.readString(file)));
        }
        List<String> names =
                files.stream().map(it -> "case " + it.getFileName().toString().replace(".tree", "")).toList();
        List<Setting> settings = options.setting == null ? List.of(Setting.values()) : List.of(options.setting);
        return settings.stream()
                .map(it -> new Job(new Jvm(options, it, options.from, true), names.size(), names::get, programs::get))
                .toList();
    }

    private static int run(Options options, List<Job> jobs)
            throws IOException, InterruptedException, ExecutionException {
        if (!Files.isExecutable(options.lanner)) {
            throw new IOException("there is no " + options.lanner + ": build it, or name one with --lanner");
        }
        Runtime.getRuntime().addShutdownHook(
                new Thread(() -> ProcessHandle.current().children().forEach(ProcessHandle::destroyForcibly)));
        var pool = Executors.newFixedThreadPool(options.jobs);
        var running = new ArrayDeque<Future<Batch>>();
        var tally = new Tally();
        int reported = 0;
        for (int done = 0; done < jobs.size() && reported < options.failures; done++) {
            while (running.size() < options.jobs && done + running.size() < jobs.size()) {
                Job next = jobs.get(done + running.size());
                running.add(pool.submit(() -> Batch.run(next.jvm, next.programs(), options.failures)));
            }
            Job job = jobs.get(done);
            Batch batch = running.remove().get();
            tally.add(batch);
            int last = batch.verdicts().size() - 1;
            System.out.println(job.name.apply(0) + " to " + job.name.apply(last) + ", " + job.jvm.setting() + ": "
                    + tally);
            for (int i = 0; i <= last && reported < options.failures; i++) {
                if (batch.verdicts().get(i).isFailure()) {
                    Report.failure(job.jvm, job.name.apply(i), job.program.apply(i), batch.verdicts().get(i));
                    reported++;
                }
            }
        }
        tally.printReasons();
        System.out.println("Done: " + tally);
        return tally.failed > 0 ? 1 : tally.agreeing == 0 ? 2 : 0;
    }
}
