package fuzz.generate;

import static fuzz.tree.Node.atom;
import static fuzz.tree.Node.of;

import fuzz.generate.Scope.Variable;
import fuzz.tree.Node;
import java.util.List;

/** The memory that one vector loop walks through. Most loops keep to one kind, which is what lets them vectorize. */
final class Streams {
    private enum Kind { ARRAYS, TABLES, VIEWS }

    /** The largest distance between an iteration that writes and one that reads. A tame array has room for it. */
    private static final int MAX_DISTANCE = 9;

    /** How many neighbouring elements belong to one iteration. */
    final int group;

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
        isMixed = dice.percent(25);
        group = usual == Kind.VIEWS || dice.percent(75) ? 1 : 2 + dice.below(3);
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
        return switch (isMixed ? anyKind() : usual) {
            case ARRAYS -> inArray(array(), arrayIndex());
            case TABLES -> {
                Table table = dice.among(scope.tables);
                yield table.at(scope.indices.within(table.length(), counter));
            }
            case VIEWS -> dice.percent(50) ? inView(layout, Views.width(layout) * dice.below(3))
                    : inView(scope.views.layout(isStored), dice.below(2 * Views.width(layout)));
        };
    }

    /** The elements of one array that belong to this iteration. */
    List<Location> neighbours() {
        Variable array = array();
        return List.of(0, 1, 2, 3).subList(0, group).stream().map(it -> inArray(array, grouped(it))).toList();
    }

    /** A location, and the one that takes its place some iterations later. */
    List<Location> nowAndLater() {
        int distance = dice.percent(65) ? 1 : 2 + dice.below(MAX_DISTANCE - 1);
        return switch (usual) {
            case ARRAYS -> {
                Variable array = array();
                yield List.of(inArray(array, counter), inArray(array, of("add", counter, distance)));
            }
            case TABLES -> {
                Table table = dice.among(scope.tables);
                int mask = Integer.highestOneBit(table.length()) - 1;
                yield List.of(table.at(of("and", counter, mask)),
                        table.at(of("and", of("add", counter, distance), mask)));
            }
            case VIEWS -> List.of(inView(layout, 0), inView(layout, Views.width(layout) * distance));
        };
    }

    /** Some bytes, of any width, that start in this iteration's word of a view or in the next. */
    Location overlapping() {
        return inView(scope.views.layout(true), dice.below(Views.width(layout) * (dice.percent(70) ? 1 : 2)));
    }

    private Location inView(String wanted, int offset) {
        return scope.views.at(wanted, counter, Views.width(layout), offset);
    }

    private Variable array() {
        return dice.among(scope.heap.numberArrays());
    }

    private static Location inArray(Variable array, Node index) {
        return Location.element(atom(array.name()), array.type().replace("[]", ""), index);
    }

    private Node grouped(int member) {
        return of("add", of("mul", counter, group), member);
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
