package lanner.agent.above;

import java.io.IOException;
import lanner.agent.connection.CompilerProcess;
import lanner.agent.connection.JvmciCompiler;
import lanner.agent.connection.Supervisor;
import lanner.agent.install.CodeSwitch;
import lanner.agent.install.Installations;
import lanner.agent.state.AgentState;
import lanner.agent.state.Starter;
import lanner.agent.state.StrictMode;
import lanner.agent.vm.VmNames;
import lanner.agent.wire.Channel;

/** The life of the tier above C2: it starts JVMCI and the compiler, and follows the compiler's orders. */
public final class Tier {
    /** An application that keeps closing the agent's pipes is left alone after this many new compilers. */
    private static final int MAX_CUT_OFFS = 5;

    /** A compiler that fails is replaced after a pause, which doubles unless the compiler has lasted long. */
    private static final long MIN_PAUSE_MS = 1000;
    private static final long MAX_PAUSE_MS = 600_000;

    private static int cutOffs;
    private static long pauseMs = MIN_PAUSE_MS;

    private Tier() {}

    public static void prepare() {
        // A forced takeover starts ahead of the application, and on its thread.
        if (!AgentState.options().forcesTakeover) JdkClasses.initialize();
        JvmciLoader.load();
        // Where another agent has the VM report virtual threads, each starts slowly while any thread is interpreted.
        Starter.stopInterpretingOnceSet(VmNames.address("JvmtiVTMSTransitionDisabler::_VTMS_notify_jvmti_events"));
    }

    public static void run() {
        Thread.currentThread().setContextClassLoader(null);
        for (boolean isFirst = true; ; isFirst = false) {
            try {
                if (!isFirst) {
                    // C2 needs memory to compile the methods again, so they stay Lanner's until there is some.
                    Starter.awaitRoomToStart();
                    Installations.release(null);
                }
                if (!serveOneCompiler()) return;
            } catch (OutOfMemoryError error) {
                // The application has filled the heap between two checks. Counting that would need memory too.
            }
        }
    }

    /** Returns whether another compiler should follow. */
    private static boolean serveOneCompiler() {
        CompilerProcess compiler = JvmciCompiler.INSTANCE.startCompiler();
        Channel channel = compiler == null ? null : compiler.take();
        if (channel == null) return false;
        long startedMs = Starter.ageMs();
        String failure;
        try {
            follow(compiler, channel);
            return false;
        } catch (IOException error) {
            if (compiler.wasCutOff()) cutOffs++;
            boolean isApplicationsDoing = compiler.wasAbandoned() || (compiler.wasCutOff() && cutOffs <= MAX_CUT_OFFS);
            if (isApplicationsDoing) return !Supervisor.isExiting();
            if (!compiler.wasCutOff() && !AgentState.options().isStrict && !Supervisor.isExiting()) {
                pauseAfterFailure(Starter.ageMs() - startedMs);
                return !Supervisor.isExiting();
            }
            failure = "the compiler is lost: " + AgentState.describe(error);
        } catch (OutOfMemoryError error) {
            throw error;
        } catch (RuntimeException | Error error) {
            failure = "the agent failed: " + (error.getCause() == null ? error : error.getCause());
        }
        if (Supervisor.isExiting()) return false;
        // The JVM could end while the methods are being given back.
        StrictMode.noteFailure(failure);
        Installations.release(null);
        Supervisor.giveUp(failure);
        return false;
    }

    /** Nothing watches Lanner's code meanwhile, so C2's runs. */
    private static void pauseAfterFailure(long lifetimeMs) {
        Installations.release(null);
        if (lifetimeMs > MAX_PAUSE_MS) pauseMs = MIN_PAUSE_MS;
        try {
            Thread.sleep(pauseMs);
        } catch (InterruptedException byTheApplication) {
            // The next compiler then starts early.
        }
        pauseMs = Math.min(2 * pauseMs, MAX_PAUSE_MS);
    }

    /** The compiler never dismisses this tier, so this ends only by throwing. */
    private static void follow(CompilerProcess compiler, Channel channel) throws IOException {
        try {
            channel.awaitRoomForEachMessage();
            CodeSwitch.prepare();
            new TierOrderHandler().follow(channel);
        } catch (IOException error) {
            // At the farewell the compiler ends by itself, once it has written its files.
            if (Supervisor.isExiting()) throw error;
            // It also leaves when the application needs its memory.
            if (Starter.isContainerShort()) compiler.abandon();
            else compiler.killAfter(error);
            throw error;
        } catch (OutOfMemoryError error) {
            if (!Supervisor.isExiting()) compiler.abandon();
            throw error;
        } finally {
            Starter.stopCounting();
            Starter.stopSampling();
            compiler.release(channel);
        }
    }
}
