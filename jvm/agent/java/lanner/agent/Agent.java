package lanner.agent;

import java.io.File;
import java.io.IOException;
import java.lang.instrument.Instrumentation;
import java.util.concurrent.TimeUnit;
import jdk.internal.misc.VM;
import jdk.vm.ci.runtime.JVMCI;
import lanner.agent.above.TierThread;
import lanner.agent.connection.CompilerProcess;
import lanner.agent.connection.JvmciCompiler;
import lanner.agent.connection.ProcessLauncher;
import lanner.agent.state.AgentState;
import lanner.agent.state.CaughtExceptions;
import lanner.agent.state.Options;
import lanner.agent.state.StrictMode;

/** The {@code -javaagent} entry point. It reads the options, checks that Lanner can work here, and starts the tier. */
public final class Agent {
    private static final int JDK = 25;

    private Agent() {}

    /** This delays every application, so it leaves the start of JVMCI and the compiler to the first request. */
    public static void premain(String words, Instrumentation instrumentation) {
        // A repeated option must not disturb the agent that is already at work.
        if (!AgentState.isStarting()) return;
        String obstacle;
        try {
            Options options = new Options(words);
            AgentState.initialize(options, instrumentation);
            AgentState.export(Object.class.getModule(), "jdk.internal.misc");
            if (options.wantsStats) writeEmptyStats(options);
            obstacle = findObstacle();
            if (obstacle == null && options.isStrict) StrictMode.watchShutdown();
            if (obstacle == null && options.isAboveC2) obstacle = TierThread.launch();
            else if (obstacle == null && isBatch()) startEarly();
        } catch (Throwable error) {
            obstacle = "the agent cannot start: " + AgentState.describe(error);
        }
        if (obstacle != null) AgentState.giveUp(obstacle);
        else AgentState.finishStarting();
    }

    /**
     * Under -Xbatch, HotSpot stops waiting for a method as soon as any other thread's compilation ends. The threads
     * that come with a new process cause such compilations, so they must be under way before the application is.
     */
    private static void startEarly() {
        try {
            AgentState.export(ModuleLayer.boot().findModule("jdk.internal.vm.ci").get(), "jdk.vm.ci.runtime");
            // Finding its compiler opens the rest of JVMCI to the agent.
            JVMCI.getRuntime().getCompiler();
        } catch (RuntimeException | Error jvmciIsOff) {
            CaughtExceptions.note("starting JVMCI", jvmciIsOff);
            return;
        }
        JvmciCompiler.INSTANCE.startCompiler();
    }

    private static boolean isBatch() {
        for (String argument : VM.getRuntimeArguments()) {
            if (argument.equals("-Xbatch") || argument.equals("-XX:-BackgroundCompilation")) return true;
        }
        return false;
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
    private static void writeEmptyStats(Options options) throws IOException, InterruptedException {
        ProcessBuilder command = options.command().redirectInput(new File("/dev/null"));
        Process process = ProcessLauncher.start(command.redirectOutput(ProcessBuilder.Redirect.DISCARD));
        if (!process.waitFor(CompilerProcess.STARTUP_TIMEOUT_MS, TimeUnit.MILLISECONDS)) process.destroyForcibly();
    }
}
