package fuzz.runtime;

/** A program broke a rule that holds whatever it computes. It is an error, so that no generated handler catches it. */
public final class Violation extends Error {
    public enum Rule { ARRAY_BOUNDS, MEMORY_MODEL }

    private static final long serialVersionUID = 1;

    final Rule rule;

    Violation(Rule rule, String message) {
        super(message);
        this.rule = rule;
    }
}
