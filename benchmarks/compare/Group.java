import java.nio.file.Path;
import java.util.List;
import java.util.Locale;

/** A folder of programs, with the seconds for which they usually warm up. */
enum Group {
    LOOPS("workloads/loops", 25),
    NESTS("workloads/nests", 25),
    OBJECTS("workloads/objects", 25),
    APPLICATIONS("applications", 40),
    SERVICES("services", 60),
    VECTORS("vectors", 25),
    INTRINSICS("intrinsics", 5);

    final Path folder;
    final int warmUpSeconds;

    Group(String folder, int warmUpSeconds) {
        this.folder = Path.of("benchmarks", folder);
        this.warmUpSeconds = warmUpSeconds;
    }

    /** A workload is one file that knows nothing of the harness. */
    boolean hasWorkloads() {
        return this == LOOPS || this == NESTS || this == OBJECTS;
    }

    /** What both javac and java need. */
    List<String> moduleOptions() {
        return this == VECTORS ? List.of("--add-modules=jdk.incubator.vector") : List.of();
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
