package fuzz.tree;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.regex.Pattern;

/** Reads back what {@link Node} prints. A semicolon starts a comment. */
public final class Parser {
    private static final Pattern TOKEN = Pattern.compile(";.*|[()]|[^\\s();]+");

    private final Deque<String> tokens = new ArrayDeque<>();

    private Parser(String text) {
        TOKEN.matcher(text).results().map(it -> it.group()).filter(it -> !it.startsWith(";")).forEach(tokens::add);
    }

    public static Node parse(String text) {
        var parser = new Parser(text);
        Node node = parser.node();
        if (!parser.tokens.isEmpty()) {
            throw new IllegalArgumentException("text follows the program: " + parser.tokens.peek());
        }
        return node;
    }

    private Node node() {
        String token = next();
        if (!token.equals("(")) {
            return Node.atom(token);
        }
        String head = next();
        var kids = new ArrayList<Node>();
        while (!")".equals(tokens.peek())) {
            kids.add(node());
        }
        next();
        return Node.of(head, kids);
    }

    private String next() {
        if (tokens.isEmpty()) {
            throw new IllegalArgumentException("the program ends too early");
        }
        return tokens.remove();
    }
}
