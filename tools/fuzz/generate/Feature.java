package fuzz.generate;

import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Stream;

/** A program has only a few of these, which keeps it small and makes those few meet each other. */
public enum Feature {
    LONGS(45),
    FLOATS(25),
    LIBRARY(25),
    LOOPS(65),
    ARRAYS(55),
    COPIES(15),
    FIELDS(30),
    STATICS(20),
    ALLOCATION(25),
    OLD_OBJECTS(6),
    TYPES(20),
    CALLS(25),
    VIRTUALS(15),
    EXCEPTIONS(30),
    LOCKS(15),
    SWITCHES(15),
    LATE_CLASSES(8),
    ODD_BYTECODE(25),
    VECTOR_LOOPS(22),
    MASKS(6, 40),
    TABLES(4, 45),
    VIEWS(3, 30),
    RACES(4, 0),
    NESTS(14, 0);

    private final int percent;
    private final int percentWithVectorLoops;

    Feature(int percent) {
        this(percent, percent);
    }

    Feature(int percent, int percentWithVectorLoops) {
        this.percent = percent;
        this.percentWithVectorLoops = percentWithVectorLoops;
    }

    /** Those from VECTOR_LOOPS on have dice of their own, so their chances do not affect programs without them. */
    static Set<Feature> roll(Dice dice, Dice memoryDice) {
        Set<Feature> features = EnumSet.noneOf(Feature.class);
        for (Feature feature : values()) {
            int chance = features.contains(VECTOR_LOOPS) ? feature.percentWithVectorLoops : feature.percent;
            if ((feature.compareTo(VECTOR_LOOPS) < 0 ? dice : memoryDice).percent(chance)) {
                features.add(feature);
            }
        }
        if (Stream.of(VECTOR_LOOPS, RACES, MASKS, NESTS).anyMatch(features::contains)) {
            features.add(ARRAYS);
        }
        if (features.contains(RACES)) {
            // A racing call is repeated, so it must leave nothing behind.
            features.removeAll(Set.of(OLD_OBJECTS, LATE_CLASSES, NESTS));
            // Only in a table can a racy index lose its bounds check.
            if (memoryDice.percent(50)) {
                features.add(TABLES);
            }
        }
        return features;
    }

    public static Feature named(String name) {
        return List.of(values()).stream().filter(it -> it.toString().equals(name)).findFirst()
                .orElseThrow(() -> new IllegalArgumentException("the features are " + List.of(values())));
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
}
