package fuzz.drive;

import java.util.List;
import java.util.Locale;

/** The collector and the stress switches of one JVM. Batches take them in turn. */
enum Setting {
    G1("-XX:+UseG1GC -Xmn4m -XX:+UnlockDiagnosticVMOptions -XX:+VerifyAfterGC", ""),
    SERIAL_DEOPT("-XX:+UseSerialGC -Xmn2m", "deopt"),
    PARALLEL("-XX:+UseParallelGC -Xmn2m -XX:PerMethodRecompilationCutoff=400", ""),
    G1_INVALIDATE("-XX:+UseG1GC -Xmn4m -XX:-UseCompressedOops", "invalidate"),
    SERIAL_VERIFY("-XX:+UseSerialGC -Xmn2m", "verify"),
    PARALLEL_DEOPT("-XX:+UseParallelGC -Xmn2m -XX:-UseCompressedOops", "deopt"),
    SERIAL_COMPACT("-XX:+UseSerialGC -Xmn2m -XX:+UseCompactObjectHeaders", ""),
    G1_PROFILES("-XX:+UseG1GC -Xmn4m -Xmx5g -XX:PerMethodRecompilationCutoff=400", "profiles"),
    Z(Setting.BUSY + " -XX:+UseZGC -XX:ZCollectionIntervalMinor=0.01 -XX:ZCollectionIntervalMajor=0.1"
            + " -XX:ZTenuringThreshold=1 -XX:+ZVerifyRoots -XX:+ZVerifyObjects -XX:+ZVerifyRemembered", ""),
    SHENANDOAH(Setting.BUSY + " -XX:+UseShenandoahGC -XX:ShenandoahGCHeuristics=aggressive -XX:+ShenandoahVerify", ""),
    SHENANDOAH_GENERATIONAL(Setting.BUSY + " -XX:+UseShenandoahGC -XX:ShenandoahGCMode=generational"
            + " -XX:ShenandoahGuaranteedYoungGCInterval=10 -XX:ShenandoahGuaranteedOldGCInterval=100"
            + " -XX:ShenandoahImmediateThreshold=100 -XX:ShenandoahGenerationalMaxTenuringAge=1 -XX:+ShenandoahVerify", "deopt");

    private static final String BUSY = "-XX:+UnlockDiagnosticVMOptions -XX:+UnlockExperimentalVMOptions -Xmx512m";

    final List<String> jvmOptions;
    final String stress;

    Setting(String jvmOptions, String stress) {
        this.jvmOptions = List.of(jvmOptions.split(" "));
        this.stress = stress;
    }

    static Setting named(String name) {
        return List.of(values()).stream().filter(it -> it.toString().equals(name)).findFirst()
                .orElseThrow(() -> new IllegalArgumentException("the settings are " + List.of(values())));
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
}
