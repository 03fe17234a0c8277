package lanner.agent.state;

/** The little that the agent reads from the compiler's command line. */
public final class Options {
    public final boolean isAboveC2;
    public final boolean forcesTakeover;
    /** Whether code is installed beside C2's, to wait for a switch, and not in its place. */
    public final boolean parksCode;
    public final boolean isStrict;
    public final boolean wantsStats;
    /** Whether the user relies on what the compiler does as the JVM exits. */
    public final boolean wantsOrderlyEnd;
    public final boolean wantsDeoptimizations;
    public final boolean stressesInvalidation;
    public final long stressSeed;
    /** The name of all installed code. A crash report prints it beside the method. */
    public final String codeName;
    /** The application's name in the cache. */
    public final String application;
    private final String[] words;

    /** Words are separated by commas. */
    public Options(String commandLine, String application) {
        this.application = application;
        words = commandLine.split(",");
        isAboveC2 = value("--tier=above-c2") != null;
        forcesTakeover = isAboveC2 && value("--stress=takeover") != null;
        parksCode = isAboveC2 && (!forcesTakeover || value("--stress=switch") != null);
        isStrict = value("--strict") != null;
        wantsStats = value("--stats=") != null;
        boolean wantsFiles = wantsStats || value("--record=") != null;
        wantsOrderlyEnd = wantsFiles || isStrict;
        wantsDeoptimizations = wantsFiles || isAboveC2;
        stressesInvalidation = value("--stress=invalidate") != null;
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
}
