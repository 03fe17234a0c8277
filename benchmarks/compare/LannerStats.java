import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;

/** The fields of Lanner's {@code --stats} that the benchmarks read. */
record LannerStats(int compiled, int cacheHits, String cache, double compileCpuMs, List<Method> methods, List<Takeover> takeovers) {
    record Method(String outcome, double codeBytes, int roundTrips) {}

    record Takeover(String state) {}

    private static final Set<String> STATES_WITH_CODE = Set.of("on_trial", "kept", "unverified");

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
