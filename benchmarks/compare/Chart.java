import java.util.List;
import java.util.Locale;
import java.util.function.Function;

/** The speeds as SVG: bars from the baseline on a logarithmic scale, with whiskers for the intervals. */
final class Chart {
    private static final int WIDTH = 800, LEFT = 190, RIGHT = 730, TOP = 76, BAR = 11;
    /** One very slow side must not squeeze all the other bars. */
    private static final int LEAST_POWER = -2;
    private static final List<String> COLOURS = List.of("#4c9be8", "#e8a33d", "#5cb870", "#b57edc", "#e06666");

    private final Comparison comparison;
    private final Results results;
    private final StringBuilder rows = new StringBuilder();
    /** The ends of the scale, as powers of two. A bar or a whisker that goes beyond them is cut off. */
    private int least = -1, most = 1;
    private int y = TOP;

    private Chart(Comparison comparison) {
        this.comparison = comparison;
        results = comparison.results();
    }

    static String of(Comparison comparison) {
        return new Chart(comparison).draw();
    }

    private String draw() {
        fitScale();
        for (Group group : results.groups()) {
            row(group + " (mean)", "bold", side -> comparison.meanSpeed(group, side));
            for (String program : results.programs(group)) row(program, "normal", side -> comparison.speed(program, side));
            y += BAR;
        }
        String baseline = escape(Side.title(comparison.baseline()));
        StringBuilder svg = new StringBuilder();
        add(svg, "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' font-family='sans-serif' font-size='12'>", WIDTH, y);
        add(svg, "<title>Speed over %s's</title><rect width='100%%' height='100%%' fill='white'/>", baseline);
        add(svg, "<text x='10' y='20'>Speed over %s's; right is faster. Whiskers are 95%% intervals.</text>", baseline);
        int legendX = LEFT;
        for (String side : comparison.rivals()) {
            add(svg, "<rect x='%d' y='30' width='12' height='12' fill='%s'/><text x='%d' y='40'>%s</text>",
                    legendX, colour(side), legendX + 16, escape(Side.title(side)));
            legendX += 100;
        }
        for (int power = least; power <= most; power++) {
            double x = x(Math.pow(2, power));
            add(svg, "<path d='M%.1f %dV%d' stroke='%s'/>", x, TOP - 6, y - BAR, power == 0 ? "black" : "#ddd");
            String label = power < 0 ? "1/" + (1L << -power) : (1L << power) + "x";
            add(svg, "<text x='%.1f' y='%d' text-anchor='middle'>%s</text>", x, TOP - 11, power == 0 ? baseline : label);
        }
        return svg.append(rows).append("</svg>\n").toString();
    }

    private void fitScale() {
        for (Results.Fork fork : results.forks()) {
            for (String side : comparison.rivals()) {
                Speed speed = comparison.speed(fork.program(), side);
                if (!speed.isKnown()) continue;
                least = Math.clamp((int) Math.floor(log2(speed.mean())), LEAST_POWER, least);
                most = Math.max(most, (int) Math.ceil(log2(speed.mean())));
            }
        }
    }

    private void row(String title, String weight, Function<String, Speed> speeds) {
        add(rows, "<text x='%d' y='%d' text-anchor='end' font-weight='%s'>%s</text>", LEFT - 10,
                y + 4 + BAR * comparison.rivals().size() / 2, weight, escape(title));
        for (String side : comparison.rivals()) {
            Speed speed = speeds.apply(side);
            if (speed.isKnown()) bar(speed, colour(side), weight);
            y += BAR;
        }
        y += 5;
    }

    private void bar(Speed speed, String colour, String weight) {
        double end = x(speed.mean());
        add(rows, "<rect x='%.1f' y='%d' width='%.1f' height='%d' fill='%s'/>", Math.min(end, x(1)), y, Math.abs(end - x(1)), BAR - 1, colour);
        if (speed.hasInterval()) {
            end = x(speed.high());
            add(rows, "<path d='M%.1f %dv6m0 -3H%.1fm0 -3v6' stroke='#222' fill='none'/>", x(speed.low()), y + 2, end);
        }
        add(rows, "<text x='%.1f' y='%d' font-size='10' font-weight='%s'>%.2fx</text>", Math.max(end, x(1)) + 5, y + 9, weight, speed.mean());
    }

    private double x(double speed) {
        return LEFT + (RIGHT - LEFT) * (Math.clamp(log2(speed), least, most) - least) / (most - least);
    }

    private static double log2(double value) {
        return Math.log(value) / Math.log(2);
    }

    private String colour(String side) {
        if (side.equals("control")) return "#aaa";
        List<String> coloured = comparison.rivals().stream().filter(rival -> !rival.equals("control")).toList();
        return COLOURS.get(coloured.indexOf(side) % COLOURS.size());
    }

    private static String escape(String text) {
        return text.replace("&", "&amp;").replace("<", "&lt;");
    }

    private static void add(StringBuilder svg, String format, Object... values) {
        svg.append(String.format(Locale.ROOT, format, values)).append('\n');
    }
}
