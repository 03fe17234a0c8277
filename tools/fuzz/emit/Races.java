package fuzz.emit;

import static fuzz.tree.Node.atom;
import static fuzz.tree.Node.of;

import fuzz.runtime.Place;
import fuzz.runtime.RacyReads;
import fuzz.runtime.RacyWrites;
import fuzz.runtime.Templates;
import fuzz.tree.Node;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;

/**
 * Rewrites the racing forms of {@code run} as plain loops over extra parameters.
 *
 * <p>A program has no other way to reach shared variables. So however the reducer edits it, it keeps to what
 * {@link RacyReads} and {@link RacyWrites} assume, and raises no false alarm.
 */
final class Races {
    private static final Set<String> FORMS = Set.of("racy-reads", "racy-patches", "racy-stripes");
    private static final Map<String, String> FIELD_SUFFIXES =
            Map.of("byte", "b", "short", "s", "int", "i", "long", "j", "Object", "ref");

    private final List<Node> parameters;
    private final Set<String> seen = new HashSet<>();

    private Races(Node run) {
        parameters = new ArrayList<>(run.kid(2).kids());
    }

    static Node expand(Node program) {
        return program.with(program.kids().stream()
                .map(it -> it.word(0).equals("Main.run") ? new Races(it).expandRun(it) : it).toList());
    }

    /** A form inside another statement might run twice in a call, so it stays unknown to the emitter. */
    private Node expandRun(Node run) {
        var statements = new ArrayList<Node>();
        for (Node statement : run.kid(3).is("do") ? run.kid(3).kids() : List.of(run.kid(3))) {
            if (FORMS.contains(statement.head()) && !seen.add(statement.head())) {
                throw new IllegalArgumentException("a program may have only one " + statement.head());
            }
            statements.add(switch (statement.head()) {
                case "racy-reads" -> reads(statement);
                case "racy-patches" -> patches(statement);
                case "racy-stripes" -> stripes(statement);
                default -> statement;
            });
        }
        return of(run.head(), run.kid(0), run.kid(1), of("params", parameters), of("do", statements));
    }

    /** {@code (racy-reads PLACE TYPE COUNTER NAME... BODY)} */
    private Node reads(Node form) {
        Place place = place(form);
        String type = form.word(1);
        Node counter = form.kid(2);
        List<Node> names = form.kids().subList(3, form.kids().size() - 1);
        int lanes = names.size();
        if (lanes > RacyReads.MAX_LANES) {
            throw new IllegalArgumentException("too many names in " + form);
        }
        Node source = parameter(holdersType(place, type), "source$",
                of("lib", "RacyReads.source", place.ordinal(), kind(type), lanes));
        Node log = parameter(type + "[]", "log$", of("lib", "RacyReads.log"));
        Node trips = parameter("int", "trips$", of("lib", "RacyReads.trips"));

        var body = new ArrayList<Node>();
        if (place != Place.ELEMENTS) {
            body.add(of("let", "holder$", of("load", source, counter)));
        }
        for (int lane = 0; lane < lanes; lane++) {
            body.add(of("let", names.get(lane), switch (place) {
                case FIELDS -> of("get", field(lane, type), "holder$");
                case ROWS -> of("load", "holder$", lane);
                case ELEMENTS -> of("load", source, laneIndex(counter, lanes, lane));
            }));
        }
        for (int lane = 0; lane < lanes; lane++) {
            body.add(of("store", log, laneIndex(counter, lanes, lane), names.get(lane)));
        }
        body.add(form.kids().getLast());
        return of("for", counter, 0, "lt", trips, 1, of("do", body));
    }

    /** {@code (racy-patches PLACE TYPE OPERATION BITS)}, where {@code and} clears the bits. */
    private Node patches(Node form) {
        Place place = place(form);
        String type = form.word(1);
        String operation = form.word(2);
        long bits = Long.parseLong(form.word(3));
        if ((bits & ~RacyWrites.PATCH_BITS) != 0 || !List.of("and", "or", "xor").contains(operation)) {
            throw new IllegalArgumentException("this could not be told from a torn write: " + form);
        }
        long operand = operation.equals("and") ? ~bits : bits;
        Node constant = type.equals("long") ? atom(operand + "L") : atom((int) operand);
        Node words = parameter(holdersType(place, type), "words$",
                of("lib", "RacyWrites.words", place.ordinal(), kind(type)));
        Node holder = of("let", "holder$", of("load", words, "i$"));
        String field = field(0, type);
        Node patch = switch (place) {
            case FIELDS ->
                of("do", holder, of("put", field, "holder$", of(operation, of("get", field, "holder$"), constant)));
            case ROWS -> of("do", holder, of("update", operation, "holder$", 0, constant));
            case ELEMENTS -> of("update", operation, words, "i$", constant);
        };
        return of("for", "i$", 0, "lt", RacyWrites.TRIPS, 1, patch);
    }

    /** {@code (racy-stripes strided|conditional TYPE COUNTER VALUE)} */
    private Node stripes(Node form) {
        String type = form.word(1);
        Node counter = form.kid(2);
        Node stripes = parameter(type + "[]", "stripes$", of("lib", "RacyWrites.stripes", kind(type)));
        Node store = of("store", stripes, of("mul", counter, 2), form.kid(3));
        if (form.word(0).equals("conditional")) {
            Node evens = parameter("int[]", "evens$", of("lib", "RacyWrites.evens"));
            store = of("if", of("load", evens, counter), of("store", stripes, counter, form.kid(3)));
        }
        return of("for", counter, 0, "lt", RacyWrites.TRIPS, 1, store);
    }

    private Node parameter(String type, String name, Node argument) {
        parameters.add(of(type, name, type.equals("int") ? argument : of("cast", type, argument)));
        return atom(name);
    }

    private static Place place(Node form) {
        return Place.valueOf(form.word(0).toUpperCase(Locale.ROOT));
    }

    private static int kind(String type) {
        return Templates.KINDS.indexOf(type);
    }

    private static String holdersType(Place place, String type) {
        return switch (place) {
            case FIELDS -> "Cell[]";
            case ROWS -> type + "[][]";
            case ELEMENTS -> type + "[]";
        };
    }

    private static String field(int lane, String type) {
        return "abcd".charAt(lane) + FIELD_SUFFIXES.get(type);
    }

    private static Node laneIndex(Node counter, int lanes, int lane) {
        return of("add", of("mul", counter, lanes), lane);
    }
}
