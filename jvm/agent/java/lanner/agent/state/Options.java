package lanner.agent.state;

import java.io.File;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;

/** The compiler's command line, and the little that the agent reads from it. */
public final class Options {
    private static final int MAX_NAME = 100;

    public final boolean isAboveC2;
    /** How long the tier above C2 leaves the JVM alone. */
    public final long startAfterMs;
    public final boolean forcesTakeover;
    public final boolean isStrict;
    public final boolean wantsStats;
    public final boolean wantsDeoptimizations;
    public final boolean stressesInvalidation;
    public final long stressSeed;
    /** The name of all installed code. A crash report prints it beside the method. */
    public final String codeName;
    /** This is read before the application can change it. */
    private final String javaCommand = System.getProperty("sun.java.command", "");
    private final long loadedAt = System.nanoTime();
    private final List<String> words = new ArrayList<>();

    /** Words are separated by commas, and each is percent-encoded UTF-8. */
    public Options(String encoded) {
        if (encoded == null || encoded.isEmpty()) throw new IllegalArgumentException("it was given no command");
        // The compiler decodes its options itself: in the C locale, starting a process garbles all but ASCII.
        for (String each : encoded.split(",", -1)) words.add(each.startsWith("--") ? each : decode(each));
        isAboveC2 = words.contains("--tier=above-c2");
        String seconds = value("--start-after=");
        startAfterMs = seconds == null ? 0 : 1000 * Long.parseLong(seconds);
        forcesTakeover = words.contains("--stress=takeover");
        isStrict = words.contains("--strict");
        wantsStats = value("--stats=") != null;
        wantsDeoptimizations = isAboveC2 || wantsStats || value("--record=") != null;
        stressesInvalidation = words.contains("--stress=invalidate");
        String seed = value("--stress-seed=");
        stressSeed = seed == null ? 0 : Long.parseUnsignedLong(seed);
        String build = value("--build=");
        codeName = build == null ? "Lanner" : "Lanner ".concat(build);
    }

    /** Returns null if no word has this prefix. */
    private String value(String prefix) {
        for (String word : words) {
            if (word.startsWith(prefix)) return word.substring(prefix.length());
        }
        return null;
    }

    public long ageMs() {
        return (System.nanoTime() - loadedAt) / 1_000_000;
    }

    /** Returns the main class, or the jar without its digits, so that a new version finds the code of the last. */
    public String application() {
        int jar = javaCommand.concat(" ").indexOf(".jar "), space = javaCommand.concat(" ").indexOf(' ');
        // Only a jar's path can hold a space, and a main class's argument can be a jar.
        boolean isJar = jar >= 0 && (jar < space || new File(javaCommand.substring(0, jar + 4)).isFile());
        int end = isJar ? jar + 4 : space;
        StringBuilder name = new StringBuilder();
        for (int i = javaCommand.lastIndexOf('/', end - 1) + 1; i < end && name.length() < MAX_NAME; i++) {
            char next = javaCommand.charAt(i);
            boolean isPlain = (next < 128 && Character.isLetterOrDigit(next)) || next == '-';
            if (isJar && Character.isDigit(next)) continue;
            name.append(isPlain || (next == '.' && name.length() > 0) ? next : '_');
        }
        return name.length() == 0 ? "_" : name.toString();
    }

    /** Looks for code of the tier above C2. The compiler finds the same folder, and decides whether to trust it. */
    public boolean mayFindCachedCode() {
        if (value("--server=") != null) return true;
        if (words.contains("--no-cache")) return false;
        String given = value("--cache="), home = System.getenv("XDG_CACHE_HOME");
        File caches = home != null && home.startsWith("/") ? new File(home) : new File(System.getenv("HOME"), ".cache");
        File cache = given != null ? new File(decode(given)) : new File(caches, "lanner");
        return new File(new File(new File(cache, "code"), application()), "above-c2").exists();
    }

    public ProcessBuilder command() {
        List<String> command = new ArrayList<>(words);
        command.add("--pid=" + ProcessHandle.current().pid());
        ProcessBuilder builder = new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.INHERIT);
        for (Iterator<String> names = builder.environment().keySet().iterator(); names.hasNext(); ) {
            if (isWithheld(names.next())) names.remove();
        }
        return builder;
    }

    /** The words already hold every option, and a preloaded library is meant for the application. */
    private static boolean isWithheld(String variable) {
        if (variable.equals("LANNER_LOG")) return false;
        return variable.startsWith("LANNER_") || variable.equals("LD_PRELOAD");
    }

    private static String decode(String word) {
        byte[] bytes = word.getBytes(StandardCharsets.UTF_8);
        int size = 0;
        for (int i = 0; i < bytes.length; i++) {
            byte next = bytes[i];
            if (next == '%') {
                next = (byte) (hexDigit(bytes, i + 1) << 4 | hexDigit(bytes, i + 2));
                i += 2;
            }
            bytes[size++] = next;
        }
        return new String(bytes, 0, size, StandardCharsets.UTF_8);
    }

    private static int hexDigit(byte[] bytes, int index) {
        int digit = index < bytes.length ? Character.digit(bytes[index], 16) : -1;
        if (digit < 0) throw new IllegalArgumentException("its command has a % without two hexadecimal digits");
        return digit;
    }
}
