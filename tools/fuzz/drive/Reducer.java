package fuzz.drive;

import fuzz.emit.Classes;
import fuzz.runtime.Meter;
import fuzz.runtime.Subject;
import fuzz.runtime.Violation;
import fuzz.tree.Node;
import fuzz.tree.Parser;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Shrinks a failing program. A JVM costs as much as many programs, so it tries edits by the batch. */
final class Reducer {
    private static final int BATCH = 24;
    private static final int DEATHS = 2;
    /** A race shows only while both threads have a processor. */
    private static final int RACE_ATTEMPTS = 5;

    private final Jvm jvm;
    private final Verdict verdict;
    private final Instant deadline;
    private final Set<Edit> useless = new HashSet<>();
    private Node best;

    private Reducer(Jvm jvm, Node program, Verdict verdict) {
        this.jvm = jvm;
        this.verdict = verdict;
        deadline = Instant.now().plusSeconds(jvm.options().reduceSeconds);
        // The generator shares nodes, and edits need each to have an identity of its own.
        best = Parser.parse(program.toString());
    }

    static Node reduce(Jvm jvm, Node program, Verdict verdict) throws IOException, InterruptedException {
        var reducer = new Reducer(jvm, program, verdict);
        var stages = new ArrayList<Node>();
        int size = program.size();
        while (Instant.now().isBefore(reducer.deadline) && reducer.step()) {
            System.out.println("  reducing: " + reducer.best.size() + " nodes");
            if (reducer.best.size() < size) {
                stages.add(reducer.best);
                size = reducer.best.size();
            }
        }
        // A stage may have failed only by luck, or through damage that another program of its batch did.
        for (Node stage : stages.reversed()) {
            if (failsAlone(jvm, stage, verdict)) {
                return stage;
            }
        }
        return program;
    }

    static boolean races(Node program) {
        return program.kid(0).word(2).equals("race");
    }

    static boolean failsAlone(Jvm jvm, Node program, Verdict verdict) throws IOException, InterruptedException {
        for (int left = races(program) ? RACE_ATTEMPTS : 1; left > 0; left--) {
            if (Batch.run(jvm, List.of(program), 1).verdicts().getFirst().failsLike(verdict)) {
                return true;
            }
        }
        return false;
    }

    /** False when no edit is left to try. */
    private boolean step() throws IOException, InterruptedException {
        var edits = new ArrayList<Edit>();
        var candidates = new ArrayList<Node>();
        for (Edit edit : Edit.all(best)) {
            // An edit that does not verify now may do so later, as when a variable loses its last use.
            if (edits.size() < BATCH && !useless.contains(edit) && runs(edit.apply(best))) {
                edits.add(edit);
                candidates.add(edit.apply(best));
            }
        }
        if (edits.isEmpty()) {
            return false;
        }
        var combined = new ArrayList<Node>();
        List<Verdict> verdicts = Batch.run(jvm, candidates, DEATHS).verdicts();
        for (int i = 0; i < verdicts.size(); i++) {
            if (!verdicts.get(i).failsLike(verdict)) {
                useless.add(edits.get(i));
                continue;
            }
            Node last = combined.isEmpty() ? best : combined.getLast();
            Node next = edits.get(i).apply(last);
            if (next.size() < last.size() && runs(next)) {
                combined.add(next);
            }
        }
        if (!combined.isEmpty()) {
            best = combined.removeFirst();
            takeFirstFailing(combined.reversed());
        }
        return true;
    }

    private void takeFirstFailing(List<Node> candidates) throws IOException, InterruptedException {
        List<Verdict> verdicts = candidates.isEmpty() ? List.of() : Batch.run(jvm, candidates, 1).verdicts();
        for (int i = 0; i < verdicts.size(); i++) {
            if (verdicts.get(i).failsLike(verdict)) {
                best = candidates.get(i);
                return;
            }
        }
    }

    /** Whether it verifies and ends, tried in this JVM. */
    private static boolean runs(Node program) {
        try {
            Map<String, byte[]> classes = Classes.of(program, "gen.trial", true);
            var loader = new ClassLoader(Reducer.class.getClassLoader()) {
                @Override
                protected Class<?> findClass(String name) throws ClassNotFoundException {
                    byte[] bytes = classes.get(name);
                    return bytes == null ? super.findClass(name) : defineClass(name, bytes, 0, bytes.length);
                }
            };
            Meter.reset();
            ((Subject) loader.loadClass("gen.trial.Main").getConstructor().newInstance()).digest(false);
            return true;
        } catch (ReflectiveOperationException | RuntimeException | LinkageError | AssertionError
                | VirtualMachineError | Violation e) {
            return false;
        }
    }
}
