package lanner.agent;

import jdk.internal.misc.VM;
import jdk.vm.ci.runtime.JVMCI;
import lanner.agent.above.Tier;
import lanner.agent.connection.JvmciCompiler;
import lanner.agent.state.AgentState;
import lanner.agent.state.CaughtExceptions;
import lanner.agent.state.Options;
import lanner.agent.state.StrictMode;

/** What the starter calls, once it has found that Lanner can work in this JVM. */
final class Agent {
    private static boolean hasRunOutOfMemory;

    private Agent() {}

    /** After an {@link OutOfMemoryError}, the starter may call this again. */
    static void start(String words, String application) {
        try {
            Options options = new Options(words, application);
            AgentState.initialize(options);
            if (options.isAboveC2) Tier.prepare();
            if (options.isStrict) StrictMode.watchShutdown();
            if (options.forcesTakeover) JvmciCompiler.INSTANCE.startCompiler();
            else if (!options.isAboveC2 && isBatch()) startEarly();
            AgentState.finishStarting();
        } catch (OutOfMemoryError error) {
            hasRunOutOfMemory = true;
            throw error;
        } catch (Throwable error) {
            if (AgentState.isShuttingDown()) return;
            // A module or a class that was left half made cannot be made again.
            String why = hasRunOutOfMemory ? "the heap ran full as it was loading" : AgentState.describe(error);
            AgentState.giveUp("the agent cannot start: " + why);
        }
    }

    /** Runs on the starter's thread, until the tier above C2 ends. */
    static void runTier() {
        if (AgentState.isStarting() || AgentState.hasGivenUp()) return;
        Tier.run();
    }

    /**
     * Under -Xbatch, HotSpot stops waiting for a method as soon as any other thread's compilation ends. Starting the
     * compiler causes such compilations, so it must be over before the application begins.
     */
    private static void startEarly() {
        try {
            AgentState.export(ModuleLayer.boot().findModule("jdk.internal.vm.ci").get(), "jdk.vm.ci.runtime");
            // Finding its compiler opens the rest of JVMCI to the agent.
            JVMCI.getRuntime().getCompiler();
        } catch (RuntimeException | Error error) {
            CaughtExceptions.note("starting JVMCI", error);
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
}
