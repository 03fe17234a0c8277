package fuzz.generate;

import static fuzz.tree.Node.atom;
import static fuzz.tree.Node.of;

import fuzz.generate.Scope.Variable;
import fuzz.tree.Node;
import java.util.List;
import java.util.stream.IntStream;

/** The memory that one vector loop walks through. Most loops keep to one kind, which is what lets them vectorize. */
final class Streams {
    private enum Kind { ARRAYS, TABLES, VIEWS }

    /** The largest distance between an iteration that writes and one that reads. A tame array has room for it. */
    private static final int MAX_DISTANCE = 9;

    /** How many neighbouring elements belong to one iteration. */
    final int group;
    /** All accesses move by one element, and none depends on an earlier iteration, unless a statement means to. */
    final boolean isRegular;

    private final Scope scope;
    private final Dice dice;
    private final Node counter;
    private final Kind usual;
    private final boolean isMixed;
    /** An iteration moves through a view by the width of this. */
    private final String layout;

    Streams(Scope scope, Node counter) {
        this.scope = scope;
        this.counter = counter;
        dice = scope.dice;
        usual = anyKind();
        isRegular = dice.percent(60);
        isMixed = !isRegular && dice.percent(40);
        group = usual != Kind.ARRAYS || dice.percent(80) ? 1 : 2 + dice.below(3);
        layout = dice.word("short char int int int int long long int-be");
    }

    private Kind anyKind() {
        if (scope.views.areInSight() && dice.percent(80)) {
            return Kind.VIEWS;
        }
        return !scope.tables.isEmpty() && dice.percent(75) ? Kind.TABLES : Kind.ARRAYS;
    }

    boolean isOverViews() {
        return usual == Kind.VIEWS;
    }

    /** Tables are long enough for any number of iterations. */
    boolean isOnlyOverTables() {
        return usual == Kind.TABLES && !isMixed;
    }

    Location any(boolean isStored) {
        if (isRegular) {
            return regular(isStored || dice.percent(15));
        }
        return switch (isMixed ? anyKind() : usual) {
            case ARRAYS -> Location.element(array(), arrayIndex());
            case TABLES -> {
                Table table = dice.among(scope.tables);
                yield table.at(scope.indices.within(table.length(), counter));
            }
            case VIEWS -> dice.percent(50) ? inView(layout, Views.width(layout) * dice.below(3))
                    : inView(scope.views.layout(isStored), dice.below(2 * Views.width(layout)));
        };
    }

    /** A regular loop writes one location in each iteration, and reads that or memory that it has yet to write. */
    private Location regular(boolean isOutput) {
        return switch (usual) {
            case ARRAYS -> {
                Node input = dice.menu()
                        .add(6, () -> counter)
                        .add(3, () -> of("add", counter, dice.word("1 2 k")))
                        .add(1, () -> of("sub", of("add", "n", 3), counter))
                        .add(2, scope.has(Feature.MASKS), () -> of("to", dice.word("short char"), counter))
                        .pick();
                if (group > 1) {
                    input = grouped(dice.below(group));
                }
                yield Location.element(scope.find(isOutput ? "y" : "x"), isOutput ? grouped(0) : input);
            }
            case TABLES -> {
                Table table = isOutput ? scope.tables.getFirst() : dice.among(scope.tables);
                Node moved = isOutput || dice.percent(80) ? counter : of("add", counter, 1 + dice.below(3));
                yield table.at(of("and", moved, table.mask()));
            }
            case VIEWS -> inView(layout, isOutput ? 0 : dice.below(3 * Views.width(layout)));
        };
    }

    /** The elements of one array that belong to this iteration. */
    List<Location> neighbours() {
        Variable array = isRegular ? scope.find("y") : array();
        return IntStream.range(0, group).mapToObj(it -> Location.element(array, grouped(it))).toList();
    }

    /** A location, and the one that takes its place some iterations later. */
    List<Location> nowAndLater() {
        int distance = dice.percent(75) ? 1 : 2 + dice.below(MAX_DISTANCE - 1);
        return switch (usual) {
            case ARRAYS -> {
                Variable array = array();
                yield List.of(Location.element(array, counter), Location.element(array, of("add", counter, distance)));
            }
            case TABLES -> {
                Table table = dice.among(scope.tables);
                int mask = table.mask();
                yield List.of(table.at(of("and", counter, mask)),
                        table.at(of("and", of("add", counter, distance), mask)));
            }
            case VIEWS -> List.of(inView(layout, 0), inView(layout, Views.width(layout) * distance));
        };
    }

    /** Mostly a part of this iteration's word of a view. Otherwise, any bytes that start in it or in the next. */
    Location overlapping() {
        int width = Views.width(layout);
        if (dice.percent(25)) {
            return inView(scope.views.layout(true), dice.below(2 * width));
        }
        String part = dice.word(width == Short.BYTES ? "byte" : width == Integer.BYTES ? "byte byte short char"
                : "byte short-be int");
        // Alias analysis easily sees through a part at the start of the word.
        return inView(part, dice.percent(15) ? 0 : 1 + dice.below(width - Views.width(part)));
    }

    private Location inView(String wanted, int offset) {
        return scope.views.at(wanted, counter, Views.width(layout), offset);
    }

    private Variable array() {
        return dice.among(scope.heap.numberArrays());
    }

    private Node grouped(int member) {
        return group == 1 ? counter : of("add", of("mul", counter, group), member);
    }

    private Node arrayIndex() {
        return dice.menu()
                .add(10, () -> counter)
                .add(4, () -> of("add", counter, dice.word("1 2 3 8 k k")))
                .add(2, () -> of("sub", of("add", "n", dice.word("3 9")), counter))
                .add(1, () -> atom(dice.word("0 k")))
                .add(24, group > 1, () -> grouped(dice.below(group)))
                .add(8, scope.has(Feature.MASKS), () -> scope.indices.narrowed(counter))
                .pick();
    }
}
