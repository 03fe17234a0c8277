package fuzz.drive;

import fuzz.tree.Node;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;

/** Reduces a failure, saves it, and says how to see it again. */
final class Report {
    private Report() {}

    static void failure(Jvm original, String name, Node program, Verdict verdict)
            throws IOException, InterruptedException {
        Jvm jvm = original.awaitingRaces();
        System.out.println("FAILED: " + name + " " + verdict.kind().phrase + " under " + jvm.setting());
        verdict.detail().lines().forEach(it -> System.out.println("  " + it));
        Node reduced = program;
        if (Reducer.failsAlone(jvm, program, verdict)) {
            reduced = Reducer.reduce(jvm, program, verdict);
            System.out.println("Reduced from " + program.size() + " to " + reduced.size() + " nodes:");
        } else {
            System.out.println("It passes alone, so it is not reduced. Its batch starts at " + jvm.stressSeed() + ".");
        }
        System.out.print(reduced.pretty());

        Path folder = Files.createDirectories(jvm.options().out.resolve(name.replace(' ', '-'))).toAbsolutePath();
        Path saved = folder.resolve("reduced.tree");
        Files.writeString(folder.resolve("original.tree"), program.pretty());
        Files.writeString(saved, "; It " + verdict.kind().phrase + " under " + jvm.setting() + ".\n"
                + reduced.pretty());
        Path jar = Batch.writeJar(List.of(reduced), folder.resolve("reduced.jar"));
        List<String> command = jvm.lanner(jar, 0, 1, List.of());
        Files.writeString(folder.resolve("command"), quoted(command) + "\n");
        if (verdict.kind() != Verdict.Kind.HANG) {
            showFirstDifference(jvm, jvm.interpreter(jar, 0, 1), command, folder);
        }
        var again = new ArrayList<>(List.of("scripts/fuzz", "--replay", saved.toString(), "--setting",
                jvm.setting().toString()));
        again.addAll(List.of("--from", String.valueOf(jvm.stressSeed())));
        if (Reducer.races(reduced)) {
            again.addAll(List.of("--race-ms", String.valueOf(jvm.options().raceMillis)));
        }
        jvm.options().jvmOptions.forEach(it -> again.addAll(List.of("--jvm-option", it)));
        again.addAll(jvm.options().lannerOptions);
        System.out.println("Saved in " + folder + ". To run it again:\n  " + quoted(again));
    }

    private static void showFirstDifference(Jvm jvm, List<String> interpreter, List<String> lanner, Path folder)
            throws IOException, InterruptedException {
        List<String> expected = trace(jvm, interpreter, folder);
        List<String> actual = trace(jvm, lanner, folder);
        for (int i = 0; i < Math.min(expected.size(), actual.size()); i++) {
            if (!expected.get(i).equals(actual.get(i))) {
                System.out.println("interpreter: " + expected.get(i) + "\nLanner:      " + actual.get(i));
                return;
            }
        }
    }

    private static List<String> trace(Jvm jvm, List<String> command, Path folder)
            throws IOException, InterruptedException {
        var traced = new ArrayList<>(command);
        traced.add("trace");
        return jvm.run(traced, folder).lines().stream().filter(it -> it.startsWith("call ")).toList();
    }

    private static String quoted(List<String> words) {
        return words.stream().map(it -> it.matches("[\\w./:=+,-]+") ? it : "'" + it.replace("'", "'\\''") + "'")
                .collect(Collectors.joining(" "));
    }
}
