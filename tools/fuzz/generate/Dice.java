package fuzz.generate;

import fuzz.tree.Node;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.Supplier;

/** Every random choice of one program. */
final class Dice {
    private final SplittableRandom random;

    Dice(long seed) {
        random = new SplittableRandom(seed);
    }

    int below(int bound) {
        return random.nextInt(bound);
    }

    boolean percent(int chance) {
        return below(100) < chance;
    }

    <T> T among(List<T> options) {
        return options.get(below(options.size()));
    }

    /** One of the words, which spaces separate. */
    String word(String words) {
        return among(List.of(words.split(" ")));
    }

    Menu menu() {
        return new Menu();
    }

    /** Builds only the option that it picks. */
    final class Menu {
        private final List<Supplier<Node>> tickets = new ArrayList<>();

        Menu add(int weight, Supplier<Node> option) {
            for (int i = 0; i < weight; i++) {
                tickets.add(option);
            }
            return this;
        }

        Menu add(int weight, boolean isPossible, Supplier<Node> option) {
            return add(isPossible ? weight : 0, option);
        }

        Node pick() {
            return among(tickets).get();
        }
    }
}
