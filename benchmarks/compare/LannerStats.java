import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;

/** The fields of Lanner's {@code --stats} that the benchmarks read. The last three are null until known. */
record LannerStats(int compiled, int cacheHits, String cache, double compileCpuMs, List<Method> methods,
        List<Takeover> takeovers, Double share, Double speed, Double speedError) {
    record Method(String outcome, double codeBytes, int roundTrips) {}

    record Takeover(String state) {}

    static final LannerStats NONE = new LannerStats(0, 0, "", 0, List.of(), List.of(), null, null, null);
    private static final Set<String> STATES_WITH_CODE = Set.of("on_trial", "kept", "unverified");

    /** A JVM that is still running may not have written any yet. */
    static LannerStats readSoFar(Path file) throws IOException, Failure {
        return Files.exists(file) ? read(file) : NONE;
    }

    static LannerStats read(Path file) throws IOException, Failure {
        if (!Files.exists(file)) throw new Failure("Lanner wrote no stats");
        try {
            return Json.read(Files.readString(file), LannerStats.class);
        } catch (Failure failure) {
            throw new Failure("cannot read Lanner's stats: " + failure.getMessage());
        }
    }

    int takeoversInUse() {
        return (int) takeovers.stream().filter(takeover -> STATES_WITH_CODE.contains(takeover.state())).count();
    }

    double codeBytes() {
        return methods.stream().filter(method -> method.outcome().equals("compiled")).mapToDouble(Method::codeBytes).sum();
    }
}
