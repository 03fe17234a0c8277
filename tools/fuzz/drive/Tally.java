package fuzz.drive;

import fuzz.drive.Stats.Compilation;
import java.util.Map;
import java.util.TreeMap;

/** The counts of a whole run. */
final class Tally {
    int agreeing;
    int failed;

    private final long start = System.nanoTime();
    private final Map<String, Integer> notCompiled = new TreeMap<>();
    private long compilations;
    private long osrCompilations;
    private double compileMs;

    void add(Batch batch) {
        for (Verdict verdict : batch.verdicts()) {
            switch (verdict.kind()) {
                case SAME -> agreeing++;
                case NOT_COMPILED -> notCompiled.merge(verdict.detail(), 1, Integer::sum);
                default -> failed++;
            }
        }
        compilations += batch.compilations().stream().filter(Compilation::isInstalled).count();
        osrCompilations += batch.compilations().stream().filter(it -> it.isInstalled() && it.isOsr()).count();
        compileMs += batch.compilations().stream().mapToDouble(Compilation::cpuMs).sum();
    }

    void printReasons() {
        notCompiled.forEach((reason, count) -> System.out.println(count + " not compiled: " + reason));
    }

    @Override
    public String toString() {
        return "%d programs agree, %d failed, %d were not compiled; %d compilations (%d OSR) took %.0f s of CPU; %d s"
                .formatted(agreeing, failed, notCompiled.values().stream().mapToInt(it -> it).sum(), compilations,
                        osrCompilations, compileMs / 1000, (System.nanoTime() - start) / 1_000_000_000);
    }
}
