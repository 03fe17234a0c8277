package fuzz.drive;

import fuzz.drive.Stats.Compilation;
import fuzz.drive.Verdict.Kind;
import fuzz.emit.Classes;
import fuzz.tree.Node;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.zip.Deflater;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;

/** Runs programs in one interpreter and in one JVM with Lanner, and compares them. */
record Batch(List<Verdict> verdicts, List<Compilation> compilations) {
    private static final Verdict UNREQUESTED = new Verdict(Kind.NOT_COMPILED, "the stats show no request");

    /** After a crash or a hang, a new JVM takes the rest, until {@code deaths} have died. The rest get no verdict. */
    static Batch run(Jvm jvm, List<Node> programs, int deaths) throws IOException, InterruptedException {
        Path folder = Files.createTempDirectory("lanner-fuzz");
        try {
            Path jar = writeJar(programs, folder.resolve("programs.jar"));
            Jvm.Run oracle = jvm.run(jvm.interpreter(jar, 0, programs.size()), folder);
            rejectFalseAlarms(oracle.digests(), programs);
            if (oracle.status() != 0) {
                Node plan = programs.get(Math.min(oracle.digests().size(), programs.size() - 1)).kid(0);
                throw new IOException("the interpreter cannot run " + plan + ": " + oracle.complaint());
            }
            var batch = new Batch(new ArrayList<>(), new ArrayList<>());
            for (int i = 0; i < deaths && batch.verdicts.size() < programs.size(); i++) {
                batch.runRest(jvm, jar, oracle.digests(), folder);
            }
            batch.repeatUnrequested(jvm, jar, oracle.digests(), folder);
            return batch;
        } finally {
            try (var files = Files.walk(folder)) {
                files.sorted(Comparator.reverseOrder()).forEach(it -> it.toFile().delete());
            }
        }
    }

    private static void rejectFalseAlarms(List<String> digests, List<Node> programs) throws IOException {
        for (int index = 0; index < digests.size(); index++) {
            Verdict verdict = Verdict.ofWrongDigest(digests.get(index));
            if (verdict.kind() != Kind.DIFFERENT) {
                throw new IOException("in the interpreter, " + programs.get(index).kid(0) + " "
                        + verdict.kind().phrase + ": " + verdict.detail());
            }
        }
    }

    static Path writeJar(List<Node> programs, Path jar) throws IOException {
        try (var zip = new ZipOutputStream(new BufferedOutputStream(Files.newOutputStream(jar)))) {
            zip.setLevel(Deflater.NO_COMPRESSION);
            for (int index = 0; index < programs.size(); index++) {
                for (var file : emit(programs.get(index), index).entrySet()) {
                    zip.putNextEntry(new ZipEntry(file.getKey().replace('.', '/') + ".class"));
                    zip.write(file.getValue());
                }
            }
        }
        return jar;
    }

    private static Map<String, byte[]> emit(Node program, int index) throws IOException {
        try {
            return Classes.of(program, "gen.p" + index, false);
        } catch (RuntimeException e) {
            throw new IOException("this program is ill-formed: " + e + "\n" + program.pretty(), e);
        }
    }

    private void runRest(Jvm jvm, Path jar, List<String> expected, Path folder)
            throws IOException, InterruptedException {
        int first = verdicts.size();
        Path stats = folder.resolve("stats-" + first + ".json");
        Jvm.Run run = jvm.run(jvm.lanner(jar, first, expected.size(), List.of("--stats", stats.toString())), folder);
        List<String> digests = run.digests();
        if (digests.isEmpty() && run.status() == 2) {
            throw new IOException("lanner refuses its options: " + run.complaint());
        }
        compilations.addAll(Stats.read(stats));
        for (String digest : digests) {
            int index = verdicts.size();
            verdicts.add(digest.equals(expected.get(index)) ? byStats(index) : Verdict.ofWrongDigest(digest));
        }
        if (!digests.isEmpty() && verdicts.getLast().kind() == Kind.STRAY_WRITE) {
            return;
        }
        if (run.status() != 0 || verdicts.size() < expected.size()) {
            if (verdicts.size() == expected.size()) {
                verdicts.removeLast();
            }
            verdicts.add(run.hangs() ? new Verdict(Kind.HANG, "") : new Verdict(Kind.CRASH, run.complaint()));
        }
    }

    /** Even under -Xbatch, HotSpot now and then does not wait for a compilation, and a program ends before it. */
    private void repeatUnrequested(Jvm jvm, Path jar, List<String> expected, Path folder)
            throws IOException, InterruptedException {
        for (int index = 0; index < verdicts.size(); index++) {
            if (!verdicts.get(index).equals(UNREQUESTED)) continue;
            var again = new Batch(new ArrayList<>(verdicts.subList(0, index)), compilations);
            again.runRest(jvm, jar, expected.subList(0, index + 1), folder);
            verdicts.set(index, again.verdicts.getLast());
        }
    }

    private Verdict byStats(int index) {
        List<Compilation> own = compilations.stream().filter(it -> it.program() == index).toList();
        for (Compilation compilation : own) {
            if (compilation.isFault()) {
                return new Verdict(Kind.COMPILER_FAULT, compilation.reasons());
            }
        }
        List<Compilation> ofRun = own.stream().filter(it -> it.method().equals("Main.run")).toList();
        if (ofRun.stream().anyMatch(Compilation::isInstalled)) {
            return new Verdict(Kind.SAME, "");
        }
        return ofRun.isEmpty() ? UNREQUESTED : new Verdict(Kind.NOT_COMPILED, ofRun.getLast().reasons());
    }
}
