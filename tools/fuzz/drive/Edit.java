package fuzz.drive;

import fuzz.tree.Node;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Set;

/**
 * One way to shrink a program. Edits know no types: most give a program that does not verify, which is cheap to find.
 *
 * @param target the identity of a node
 * @param replacement the identity of a node below it, the text of a constant, or null to remove it
 */
record Edit(Object target, Object replacement) {
    private static final Set<String> LISTS = Set.of("program", "params", "do", "switch", "try", "if");
    private static final Set<String> STRUCTURE =
            Set.of("program", "plan", "table", "method", "locked-method", "params");
    private static final List<String> CONSTANTS = List.of("1", "1L", "1.0f", "1.0d");

    /** Those that may remove the most come first. */
    static List<Edit> all(Node program) {
        record Ranked(Edit edit, int gain) {}
        var edits = new ArrayList<Ranked>();
        program.all().filter(it -> !it.is("plan")).forEach(parent -> {
            for (Node node : parent.kids()) {
                if (LISTS.contains(parent.head()) && !node.is("plan")) {
                    edits.add(new Ranked(new Edit(node.identity(), null), node.size()));
                }
                if (node.isAtom() || STRUCTURE.contains(node.head()) || parent.is("params")) {
                    continue;
                }
                // Arms and handlers hold their statements one level down.
                var below = new ArrayList<>(node.kids());
                node.kids().stream().filter(it -> it.is("case") || it.is("fall") || it.is("catch"))
                        .forEach(it -> below.add(it.kids().getLast()));
                below.stream().filter(it -> !it.isAtom() || !parent.is("do"))
                        .forEach(it -> edits.add(new Ranked(new Edit(node.identity(), it.identity()),
                                node.size() - it.size())));
                if (!parent.is("do") && !node.is("do")) {
                    CONSTANTS.forEach(it -> edits.add(new Ranked(new Edit(node.identity(), it), node.size() - 1)));
                }
            }
        });
        return edits.stream().sorted(Comparator.comparingInt(Ranked::gain).reversed()).map(Ranked::edit).toList();
    }

    /** Changes nothing where an earlier edit has removed what this one needs. */
    Node apply(Node parent) {
        var kids = new ArrayList<Node>();
        for (Node node : parent.kids()) {
            if (node.identity() != target) {
                kids.add(apply(node));
            } else if (replacement instanceof String constant) {
                kids.add(Node.atom(constant));
            } else if (replacement != null) {
                kids.add(node.all().filter(it -> it.identity() == replacement).findFirst().orElse(node));
            }
        }
        return parent.with(kids);
    }
}
