package fuzz.drive;

import fuzz.generate.Feature;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;

/** The command line. */
final class Options {
    static final String USAGE = """
            Usage: scripts/fuzz [OPTIONS] [options of lanner run]
              --from SEED        the first seed (0)
              --count N          how many seeds (1000)
              --jobs N           JVMs at a time (1)
              --batch N          programs in each JVM (500)
              --setting NAME     one collector and stress switch, in place of each in turn
              --feature NAME     of the seeds, only those whose programs have this feature; may be repeated
              --jvm-option FLAG  an extra flag for the JVM that has Lanner; may be repeated
              --race-ms N        how long the two threads of a racing program should run at once (10)
              --replay PATH      run a saved program, or a folder of them, in place of seeds
              --print            print the programs and run nothing
              --out DIR          where failures are saved (target/fuzz)
              --reduce SECONDS   the time to spend reducing each failure (300)
              --failures N       stop after this many (1)
              --patience SECONDS a program that takes longer hangs (60)
              --lanner FILE      the binary to test (target/release/lanner)""";

    long from;
    int count = 1000;
    int jobs = 1;
    int batch = 500;
    int reduceSeconds = 300;
    int failures = 1;
    int patienceSeconds = 60;
    int raceMillis = 10;
    boolean prints;
    Setting setting;
    Path replay;
    Path out = Path.of("target/fuzz");
    Path lanner = Path.of("target/release/lanner");
    final Set<Feature> features = EnumSet.noneOf(Feature.class);
    final List<String> jvmOptions = new ArrayList<>();
    final List<String> lannerOptions = new ArrayList<>();

    Options(String[] arguments) {
        var words = new ArrayDeque<>(List.of(arguments));
        while (!words.isEmpty()) {
            String word = words.remove();
            switch (word) {
                case "--from" -> from = number(word, words, 0, Long.MAX_VALUE / 2);
                case "--count" -> count = count(word, words, 1);
                case "--jobs" -> jobs = count(word, words, 1);
                case "--batch" -> batch = count(word, words, 1);
                case "--reduce" -> reduceSeconds = count(word, words, 0);
                case "--failures" -> failures = count(word, words, 1);
                case "--patience" -> patienceSeconds = count(word, words, 1);
                case "--race-ms" -> raceMillis = count(word, words, 1);
                case "--feature" -> features.add(Feature.named(value(word, words)));
                case "--jvm-option" -> jvmOptions.add(value(word, words));
                case "--print" -> prints = true;
                case "--setting" -> setting = Setting.named(value(word, words));
                case "--replay" -> replay = Path.of(value(word, words));
                case "--out" -> out = Path.of(value(word, words));
                case "--lanner" -> lanner = Path.of(value(word, words));
                default -> lannerOptions.add(word);
            }
        }
    }

    private static String value(String option, ArrayDeque<String> words) {
        if (words.isEmpty()) {
            throw new IllegalArgumentException(option + " needs a value");
        }
        return words.remove();
    }

    private static int count(String option, ArrayDeque<String> words, int least) {
        return (int) number(option, words, least, Integer.MAX_VALUE);
    }

    private static long number(String option, ArrayDeque<String> words, long least, long most) {
        String text = value(option, words);
        if (!text.matches("\\d{1,18}") || Long.parseLong(text) < least || Long.parseLong(text) > most) {
            throw new IllegalArgumentException(option + " needs a number from " + least + " to " + most);
        }
        return Long.parseLong(text);
    }
}
