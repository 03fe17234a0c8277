package fuzz.generate;

import static fuzz.tree.Node.of;

import fuzz.tree.Node;
import java.util.ArrayList;
import java.util.List;

/** A static final array. The compiler knows its length, so it can fold the checks of a masked index. */
record Table(String name, String element, int length) {
    /** A mask that is narrower than a vector wraps within it, so many tables are tiny. */
    private static final List<Integer> LENGTHS = List.of(2, 4, 4, 8, 4, 16, 32, 64, 128, 256, 256, 512, 1024, 1024);
    private static final List<Integer> ODD_LENGTHS = List.of(3, 7, 24, 100, 257);

    /** Most have the same type, so that a loop over several of them has few conversions. */
    static List<Table> several(Dice dice) {
        String usual = anyElement(dice);
        var tables = new ArrayList<Table>();
        for (int count = 2 + dice.below(2); count > 0; count--) {
            String element = dice.percent(70) ? usual : anyElement(dice);
            int length = dice.among(dice.percent(10) ? ODD_LENGTHS : LENGTHS);
            // A table for every char is affordable only in bytes.
            boolean spansChars = element.equals("byte") && dice.percent(10);
            tables.add(new Table("t" + tables.size(), element, spansChars ? 1 << Character.SIZE : length));
        }
        return tables;
    }

    private static String anyElement(Dice dice) {
        return dice.word("int int int int long long byte byte short char float double");
    }

    /** The widest that keeps an index in bounds. */
    int mask() {
        return Integer.highestOneBit(length) - 1;
    }

    Node declaration() {
        return of("table", name, element, length);
    }

    Location at(Node index) {
        return new Location(of("static", "Main." + name), element, index, false);
    }
}
