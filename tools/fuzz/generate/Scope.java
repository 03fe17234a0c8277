package fuzz.generate;

import fuzz.tree.Node;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;

/** What the code being generated can use and do. */
final class Scope {
    record Variable(String name, String type, boolean isMutable) {}

    final Dice dice;
    final Numbers numbers = new Numbers(this);
    final Tests tests = new Tests(this);
    final Heap heap = new Heap(this);
    final Loops loops = new Loops(this);
    final Blocks blocks = new Blocks(this);
    final Indices indices = new Indices(this);
    final Views views = new Views(this);

    /** The methods that may be called. None calls back, so there is no recursion. */
    final List<Node> helpers;
    final List<Table> tables;
    final String returnType;
    /** Expressions that the enclosing loops move through the range from 0 to about their span. */
    final List<Node> counters = new ArrayList<>();
    final List<String> locked = new ArrayList<>();

    /** How many enclosing loops may take their trip count from the input. */
    int sizedLoops;
    /** How many enclosing loops a jump may leave. */
    int openLoops;
    boolean mayReturn = true;
    /** A handler would lose the values on the operand stack. */
    boolean isStackEmpty = true;
    /** The statements still to be generated. */
    int budget;

    private final Set<Feature> features;
    private final List<Variable> variables = new ArrayList<>();
    private int names;

    Scope(Dice dice, Set<Feature> features, List<Node> helpers, List<Table> tables, String returnType) {
        this.dice = dice;
        this.features = features;
        this.helpers = helpers;
        this.tables = tables;
        this.returnType = returnType;
    }

    boolean has(Feature feature) {
        return features.contains(feature);
    }

    String fresh(String prefix) {
        return prefix + names++;
    }

    String declare(String name, String type, boolean isMutable) {
        variables.add(new Variable(name, type, isMutable));
        return name;
    }

    List<Variable> variables() {
        return variables;
    }

    boolean sees(String type) {
        return variables.stream().anyMatch(it -> it.type.equals(type));
    }

    boolean seesName(String name) {
        return variables.stream().anyMatch(it -> it.name.equals(name));
    }

    Variable find(String name) {
        return variables.stream().filter(it -> it.name.equals(name)).findFirst().orElseThrow();
    }

    Node variable(String type) {
        return Node.atom(dice.among(variables.stream().filter(it -> it.type.equals(type)).toList()).name);
    }

    /** Undoes what {@code body} declares and restricts. */
    Node nested(Supplier<Node> body) {
        int outerVariables = variables.size();
        int outerCounters = counters.size();
        int outerLocked = locked.size();
        int outerLoops = openLoops;
        boolean couldReturn = mayReturn;
        boolean wasStackEmpty = isStackEmpty;
        Node node = body.get();
        variables.subList(outerVariables, variables.size()).clear();
        counters.subList(outerCounters, counters.size()).clear();
        locked.subList(outerLocked, locked.size()).clear();
        openLoops = outerLoops;
        mayReturn = couldReturn;
        isStackEmpty = wasStackEmpty;
        return node;
    }

    /** For code that only an exception may leave. */
    Node confined(Supplier<Node> body) {
        return nested(() -> {
            openLoops = 0;
            mayReturn = false;
            return body.get();
        });
    }
}
