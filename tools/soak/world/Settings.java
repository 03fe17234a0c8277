import java.util.Iterator;
import java.util.List;

/** The command line. */
record Settings(Module module, String prefix, int sample, int jobs, boolean initializes) {
    static Settings parse(List<String> arguments) {
        String module = "java.base";
        String prefix = "";
        int sample = Integer.MAX_VALUE;
        int jobs = 1;
        boolean initializes = false;
        for (Iterator<String> words = arguments.iterator(); words.hasNext(); ) {
            String option = words.next();
            switch (option) {
                case "--module" -> module = value(option, words);
                case "--only" -> prefix = value(option, words);
                case "--sample" -> sample = count(option, words);
                case "--jobs" -> jobs = count(option, words);
                case "--initialize" -> initializes = true;
                default -> throw new IllegalArgumentException("unknown option " + option);
            }
        }
        Module found = ModuleLayer.boot().findModule(module).orElse(null);
        if (found == null) throw new IllegalArgumentException("this JDK has no module " + module);
        return new Settings(found, prefix, sample, jobs, initializes);
    }

    private static String value(String option, Iterator<String> words) {
        if (!words.hasNext()) throw new IllegalArgumentException(option + " needs a value");
        return words.next();
    }

    private static int count(String option, Iterator<String> words) {
        String text = value(option, words);
        if (!text.matches("[1-9][0-9]{0,8}")) throw new IllegalArgumentException(option + " needs a positive number");
        return Integer.parseInt(text);
    }
}
