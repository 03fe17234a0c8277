import java.util.List;
import java.util.Locale;
import java.util.function.Function;

/** The speeds as SVG: bars from C2's line on a logarithmic scale, with whiskers for the range of the rounds. */
final class Chart {
    private static final int WIDTH = 800, LEFT = 190, RIGHT = 730, TOP = 56, BAR = 13;

    private final StringBuilder rows = new StringBuilder();
    /** The ends of the scale, as powers of two. */
    private int least = -1, most = 1;
    private int y = TOP;

    static String of(Results results) {
        return new Chart().draw(results);
    }

    private String draw(Results results) {
        for (Run run : results.runs()) {
            Speed speed = results.speed(run.program(), run.side(), Run.STEADY);
            if (!speed.isKnown() || run.side() == Side.C2) continue;
            least = Math.min(least, (int) Math.floor(log2(speed.low())));
            most = Math.max(most, (int) Math.ceil(log2(speed.high())));
        }
        for (String group : results.groups()) {
            List<Side> rivals = results.rivals(group);
            if (rivals.isEmpty()) continue;
            row(group + " (mean)", "bold", rivals, side -> results.meanSpeed(group, side));
            for (String program : results.programs(group)) {
                row(program, "normal", rivals, side -> results.speed(program, side, Run.STEADY));
            }
            y += BAR;
        }
        StringBuilder svg = new StringBuilder();
        add(svg, "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' font-family='sans-serif' font-size='12'>", WIDTH, y);
        add(svg, "<title>Speed over C2's</title><rect width='100%%' height='100%%' fill='white'/>");
        add(svg, "<text x='10' y='20'>Speed over C2's; right is faster. Whiskers span the rounds.</text>");
        for (Side side : results.groups().stream().flatMap(it -> results.rivals(it).stream()).distinct().toList()) {
            int x = RIGHT - 220 + 80 * side.ordinal();
            add(svg, "<rect x='%d' y='10' width='12' height='12' fill='%s'/><text x='%d' y='20'>%s</text>", x, colour(side), x + 16, side);
        }
        for (int power = least; power <= most; power++) {
            double x = x(Math.pow(2, power));
            add(svg, "<path d='M%.1f %dV%d' stroke='%s'/>", x, TOP - 6, y - BAR, power == 0 ? "black" : "#ddd");
            String label = power == 0 ? "C2" : power < 0 ? "1/" + (1L << -power) : (1L << power) + "x";
            add(svg, "<text x='%.1f' y='%d' text-anchor='middle'>%s</text>", x, TOP - 11, label);
        }
        return svg.append(rows).append("</svg>\n").toString();
    }

    private void row(String title, String weight, List<Side> rivals, Function<Side, Speed> speeds) {
        add(rows, "<text x='%d' y='%d' text-anchor='end' font-weight='%s'>%s</text>", LEFT - 10, y + 4 + BAR * rivals.size() / 2,
                weight, title.replace("&", "&amp;").replace("<", "&lt;"));
        for (Side side : rivals) {
            Speed speed = speeds.apply(side);
            if (speed.isKnown()) {
                double end = x(speed.best()), low = x(speed.low()), high = x(speed.high());
                add(rows, "<rect x='%.1f' y='%d' width='%.1f' height='%d' fill='%s'/>",
                        Math.min(end, x(1)), y, Math.abs(end - x(1)), BAR - 1, colour(side));
                if (low < high) add(rows, "<path d='M%.1f %dv6m0 -3H%.1fm0 -3v6' stroke='#222' fill='none'/>", low, y + 3, high);
                add(rows, "<text x='%.1f' y='%d' font-size='11' font-weight='%s'>%.2fx</text>",
                        Math.max(high, x(1)) + 5, y + 10, weight, speed.best());
            }
            y += BAR;
        }
        y += 4;
    }

    private double x(double speed) {
        return LEFT + (RIGHT - LEFT) * (log2(speed) - least) / (most - least);
    }

    private static double log2(double value) {
        return Math.log(value) / Math.log(2);
    }

    private static String colour(Side side) {
        return side == Side.LANNER ? "#4c9be8" : "#e8a33d";
    }

    private static void add(StringBuilder svg, String format, Object... values) {
        svg.append(String.format(Locale.ROOT, format, values)).append('\n');
    }
}
