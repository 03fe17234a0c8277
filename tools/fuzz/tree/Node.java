package fuzz.tree;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * An atom, or a form {@code (head kids...)}. docs/fuzzing.md lists the forms.
 *
 * @param identity survives edits below the node, so that the reducer can combine edits
 */
public record Node(String head, List<Node> kids, boolean isAtom, Object identity) {
    private static final int WIDTH = 110;

    public static Node atom(Object text) {
        return new Node(text.toString(), List.of(), true, new Object());
    }

    /** A part is a node, a list of nodes, or the text of an atom. */
    public static Node of(String head, Object... parts) {
        var kids = new ArrayList<Node>();
        for (Object part : parts) {
            switch (part) {
                case Node node -> kids.add(node);
                case List<?> nodes -> nodes.forEach(it -> kids.add((Node) it));
                default -> kids.add(atom(part));
            }
        }
        return new Node(head, kids, false, new Object());
    }

    public Node kid(int index) {
        return kids.get(index);
    }

    public String word(int index) {
        return kids.get(index).head;
    }

    public List<Node> from(int index) {
        return kids.subList(index, kids.size());
    }

    public boolean is(String form) {
        return !isAtom && head.equals(form);
    }

    public Node with(List<Node> newKids) {
        return new Node(head, newKids, isAtom, identity);
    }

    /** This node and all below it, parents first. */
    public Stream<Node> all() {
        var nodes = new ArrayList<Node>();
        collect(nodes);
        return nodes.stream();
    }

    private void collect(List<Node> nodes) {
        nodes.add(this);
        kids.forEach(it -> it.collect(nodes));
    }

    public int size() {
        return (int) all().count();
    }

    public String pretty() {
        return pretty("") + "\n";
    }

    private String pretty(String indent) {
        String flat = toString();
        if (isAtom || indent.length() + flat.length() <= WIDTH && all().noneMatch(Node::isSequence)) {
            return flat;
        }
        var text = new StringBuilder("(" + head);
        boolean isBroken = head.equals("do") || head.equals("program");
        for (Node kid : kids) {
            isBroken |= kid.is("do") || indent.length() + text.length() + kid.toString().length() > WIDTH
                    || kid.all().anyMatch(Node::isSequence);
            text.append(isBroken ? "\n  " + indent + kid.pretty(indent + "  ") : " " + kid);
        }
        return text + ")";
    }

    private boolean isSequence() {
        return is("do") && kids.size() > 1;
    }

    @Override
    public String toString() {
        return isAtom ? head : kids.stream().map(it -> " " + it).collect(Collectors.joining("", "(" + head, ")"));
    }
}
