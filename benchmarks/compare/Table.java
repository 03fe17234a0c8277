import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;

/** A table in Markdown, padded so that it also reads in a terminal. */
final class Table {
    private final List<List<String>> rows = new ArrayList<>();

    Table(List<String> heads) {
        List<String> rule = new ArrayList<>(Collections.nCopies(heads.size(), "---:"));
        rule.set(0, "---");
        rows.add(heads);
        rows.add(rule);
    }

    /** Empty for a figure that was not measured. */
    static String format(String format, double value) {
        return Double.isFinite(value) ? String.format(Locale.ROOT, format, value) : "";
    }

    /** About three significant digits. */
    static String number(double value) {
        if (value == 0) return "0";
        if (value < 1) return format("%.3f", value);
        if (value < 10) return format("%.2f", value);
        return format(value < 100 ? "%.1f" : "%.0f", value);
    }

    /** A short row is filled with empty cells. */
    void add(List<String> cells) {
        List<String> row = new ArrayList<>(cells);
        row.addAll(Collections.nCopies(rows.getFirst().size() - cells.size(), ""));
        rows.add(row);
    }

    @Override
    public String toString() {
        int[] widths = new int[rows.getFirst().size()];
        for (List<String> row : rows) {
            for (int column = 0; column < widths.length; column++) widths[column] = Math.max(widths[column], row.get(column).length());
        }
        StringBuilder text = new StringBuilder();
        for (List<String> row : rows) {
            for (int column = 0; column < widths.length; column++) {
                text.append(("| %" + (column == 0 ? "-" : "") + widths[column] + "s ").formatted(row.get(column)));
            }
            text.append("|\n");
        }
        return text.toString();
    }
}
