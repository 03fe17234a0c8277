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
    G1_PROFILES("-XX:+UseG1GC -Xmn4m -Xmx5g -XX:PerMethodRecompilationCutoff=400", "profiles");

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
