import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** One JVM that worked without a pause from its launch, and how far it had come after each turn. */
record Timeline(List<Moment> moments, String checksum, double compilerMemoryMb, LannerStats stats) {
    record Moment(double ageSeconds, Jvm.Turn turn, int takeovers, double share) {
        double unitNanos() {
            return (double) turn.elapsedNanos() / turn.units();
        }
    }

    /** A gain of a tenth shows through the noise of this many turns. */
    private static final int STRETCH_TURNS = 13;

    /** The stats are null without Lanner. */
    static Timeline record(Launcher launcher, Program program, Side side, double seconds, String... jvmOptions)
            throws IOException, InterruptedException, Failure {
        boolean hasLanner = side.kind() == Side.Kind.LANNER;
        boolean takesOver = side.tier(launcher.options.tier(program)).equals(Side.ABOVE_C2);
        try (Jvm jvm = launcher.launch(program, side, jvmOptions)) {
            List<Moment> moments = new ArrayList<>();
            do {
                Jvm.Turn turn = jvm.takeWarmUpTurn();
                double ageSeconds = jvm.ageSeconds();
                LannerStats stats = takesOver ? LannerStats.readSoFar(jvm.statsFile) : LannerStats.NONE;
                double share = stats.share() == null ? 0 : stats.share();
                moments.add(new Moment(ageSeconds, turn, stats.takeoversInUse(), share));
            } while (jvm.ageSeconds() < seconds);
            jvm.finish();
            return new Timeline(moments, jvm.checksum(), jvm.processes.peakMegabytes(), hasLanner ? LannerStats.read(jvm.statsFile) : null);
        }
    }

    Timeline agreeingWith(Timeline other) throws Failure {
        if (!checksum.equals(other.checksum)) throw new Failure("one run's checksum is " + checksum + ", and another's " + other.checksum);
        return this;
    }

    /** The median of the last quarter of the turns. */
    double finalUnitNanos() {
        return Statistics.median(moments.stream().skip(moments.size() * 3L / 4).map(Moment::unitNanos).toList());
    }

    /** The end of the first of two turns in a row that were this fast. It is infinite if there were none. */
    double secondsToReach(double unitNanos) {
        for (int i = 0; i + 1 < moments.size(); i++) {
            if (Math.max(moments.get(i).unitNanos(), moments.get(i + 1).unitNanos()) <= unitNanos) return moments.get(i).ageSeconds();
        }
        return Double.POSITIVE_INFINITY;
    }

    /** The middle of the first stretch of turns whose median was this fast. It is infinite if there was none. */
    double secondsToSustain(double unitNanos) {
        for (int i = 0; i + STRETCH_TURNS <= moments.size(); i++) {
            List<Double> costs = moments.subList(i, i + STRETCH_TURNS).stream().map(Moment::unitNanos).toList();
            if (Statistics.median(costs) <= unitNanos) return moments.get(i + STRETCH_TURNS / 2).ageSeconds();
        }
        return Double.POSITIVE_INFINITY;
    }

    /** When Lanner first reported this share of the time. It is infinite if it never did. */
    double secondsToCover(double share) {
        for (Moment moment : moments) {
            if (moment.share() >= share) return moment.ageSeconds();
        }
        return Double.POSITIVE_INFINITY;
    }

    /** A turn that spans the limit counts in proportion. */
    double unitsWithin(double seconds) {
        double units = 0;
        for (Moment moment : moments) units += moment.turn().unitsBefore(moment.ageSeconds() - seconds);
        return units;
    }

    /** When this many takeovers first had code. It is infinite if they never did. */
    double secondsToHold(int takeovers) {
        return moments.stream().filter(moment -> moment.takeovers() >= takeovers).mapToDouble(Moment::ageSeconds).findFirst()
                .orElse(Double.POSITIVE_INFINITY);
    }
}
