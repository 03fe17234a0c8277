package lanner.agent;

import java.io.File;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.lang.instrument.Instrumentation;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import jdk.internal.misc.VM;
import jdk.vm.ci.runtime.JVMCI;

/** The entry point, and whether Lanner is at work in this JVM. */
public final class Agent {
    enum State { STARTING, WORKING, DECLINING }

    private static final int JDK = 25;

    private static volatile State state = State.STARTING;
    private static volatile Options options;
    private static volatile Instrumentation instrumentation;

    private Agent() {}

    /** Runs before every application, so it leaves JVMCI and the compiler to the first request. */
    public static void premain(String words, Instrumentation instrumentation) {
        // A repeated option must not disturb the agent that is already at work.
        if (state != State.STARTING) return;
        String obstacle;
        try {
            Agent.instrumentation = instrumentation;
            options = new Options(words);
            export(Object.class.getModule(), "jdk.internal.misc");
            if (options.wantsStats) writeEmptyStats();
            obstacle = findObstacle();
            if (obstacle == null && options.isStrict) Strict.watchShutdown();
            if (obstacle == null && options.isAboveC2) obstacle = Overseer.launch();
            else if (obstacle == null && isBatch()) startEarly();
        } catch (Throwable error) {
            obstacle = "the agent cannot start: " + describe(error);
        }
        if (obstacle != null) giveUp(obstacle);
        else if (state == State.STARTING) state = State.WORKING;
    }

    /**
     * Under -Xbatch, HotSpot stops waiting for a method as soon as any other thread's compilation ends. The threads
     * that come with a new process cause such compilations, so they must be under way before the application is.
     */
    private static void startEarly() {
        try {
            export(ModuleLayer.boot().findModule("jdk.internal.vm.ci").get(), "jdk.vm.ci.runtime");
            // Finding its compiler opens the rest of JVMCI to the agent.
            JVMCI.getRuntime().getCompiler();
        } catch (RuntimeException | Error jvmciIsOff) {
            Caught.note("starting JVMCI", jvmciIsOff);
            return;
        }
        Tier.INSTANCE.startCompiler();
    }

    private static boolean isBatch() {
        for (String argument : VM.getRuntimeArguments()) {
            if (argument.equals("-Xbatch") || argument.equals("-XX:-BackgroundCompilation")) return true;
        }
        return false;
    }

    static void export(Module module, String name) {
        Map<String, Set<Module>> exports = Map.of(name, Set.of(Agent.class.getModule()));
        instrumentation.redefineModule(module, Set.of(), exports, Map.of(), Set.of(), Map.of());
    }

    /** Returns why Lanner cannot work here, or null. */
    private static String findObstacle() {
        int jdk = Runtime.version().feature();
        if (jdk != JDK) return "this is JDK " + jdk + ", and Lanner needs JDK " + JDK;

        String[] arguments = VM.getRuntimeArguments();
        if (isOn("UseZGC", arguments)) return "ZGC is not supported";
        if (isOn("UseShenandoahGC", arguments)) return "the Shenandoah collector is not supported";
        if (isOn("UseEpsilonGC", arguments)) return "the Epsilon collector is not supported";
        return null;
    }

    private static boolean isOn(String flag, String[] arguments) {
        boolean isOn = false;
        for (String argument : arguments) {
            // Settings from a flags file have no prefix.
            String setting = argument.startsWith("-XX:") ? argument.substring("-XX:".length()) : argument;
            if (setting.length() == flag.length() + 1 && setting.endsWith(flag)) isOn = setting.charAt(0) == '+';
        }
        return isOn;
    }

    /** A JVM that makes no request never starts JVMCI, and so never tells the agent of its exit. */
    private static void writeEmptyStats() throws IOException, InterruptedException {
        ProcessBuilder command = options.command().redirectInput(new File("/dev/null"));
        Process process = QuietStart.start(command.redirectOutput(ProcessBuilder.Redirect.DISCARD));
        if (!process.waitFor(Watchdog.STARTUP_PATIENCE_MS, TimeUnit.MILLISECONDS)) process.destroyForcibly();
    }

    static State state() {
        return state;
    }

    static Instrumentation instrumentation() {
        return instrumentation;
    }

    static Options options() {
        return options;
    }

    /** Declines everything from now on. The caller must hold no lock, since this may halt the JVM. */
    static void giveUp(String why) {
        boolean isStrict = options != null && options.isStrict;
        State before;
        synchronized (Agent.class) {
            before = state;
            if (before == State.DECLINING) return;
            state = State.DECLINING;
        }
        if (isStrict) Strict.stop(why, before == State.WORKING);
        else say(why + "; the application runs without Lanner");
    }

    static String describe(Throwable error) {
        String message = error.getMessage();
        return message != null ? message.strip() : error.getClass().getName();
    }

    /** The application may have replaced or locked {@code System.err}. */
    static void say(String message) {
        byte[] line = ("lanner: " + message.replace('\n', ' ') + "\n").getBytes(StandardCharsets.UTF_8);
        try {
            new FileOutputStream(FileDescriptor.err).write(line);
        } catch (IOException closed) {
            // There is nowhere else to say it.
        }
    }
}
