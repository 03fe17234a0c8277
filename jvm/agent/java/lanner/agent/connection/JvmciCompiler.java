package lanner.agent.connection;

import jdk.vm.ci.code.CompilationRequest;
import jdk.vm.ci.code.CompilationRequestResult;
import jdk.vm.ci.hotspot.HotSpotCompilationRequest;
import jdk.vm.ci.hotspot.HotSpotCompilationRequestResult;
import jdk.vm.ci.hotspot.HotSpotVMEventListener;
import jdk.vm.ci.runtime.JVMCICompiler;
import jdk.vm.ci.runtime.JVMCICompilerFactory;
import jdk.vm.ci.runtime.JVMCIRuntime;
import lanner.agent.state.AgentState;
import lanner.agent.state.CaughtExceptions;
import lanner.agent.state.Starter;
import lanner.agent.state.StrictMode;
import lanner.agent.vm.VmNames;

/** Lanner as HotSpot sees it: the top tier's compiler. Nothing may be thrown from here into the VM. */
public final class JvmciCompiler implements JVMCICompilerFactory, JVMCICompiler, HotSpotVMEventListener {
    // These are made in advance, since the heap may be full when they are needed.
    static final CompilationRequestResult LATER = HotSpotCompilationRequestResult.failure("Lanner is not ready", true);
    static final CompilationRequestResult NEVER = HotSpotCompilationRequestResult.failure("left out by Lanner", false);

    public static final JvmciCompiler INSTANCE = new JvmciCompiler();

    private volatile boolean hasCompiled;

    private JvmciCompiler() {}

    public static <S> S provide(Class<S> service) {
        return service.isInstance(INSTANCE) ? service.cast(INSTANCE) : null;
    }

    @Override
    public String getCompilerName() {
        return "lanner";
    }

    @Override
    public JVMCICompiler createCompiler(JVMCIRuntime runtime) {
        return this;
    }

    @Override
    public CompilationRequestResult compileMethod(CompilationRequest request) {
        try {
            if (AgentState.isStarting()) return LATER;
            if (AgentState.hasGivenUp() || isOurs(request)) return NEVER;
            if (isShortOfMemory()) return LATER;
            hasCompiled = true;
            return new Compilation((HotSpotCompilationRequest) request).run();
        } catch (OutOfMemoryError error) {
            return postpone(error);
        } catch (Throwable error) {
            return fail(error);
        }
    }

    /** Starts the compiler ahead of the first request. Returns null if it cannot be started. */
    public CompilerProcess startCompiler() {
        hasCompiled = true;
        return Supervisor.running();
    }

    /** Under -Xbatch the application stands still, so no collection would come to make room. */
    private static boolean isShortOfMemory() {
        return !Starter.hasRoom() && VmNames.get("BackgroundCompilation") != 0;
    }

    private static boolean isOurs(CompilationRequest request) {
        String holder = request.getMethod().getDeclaringClass().getName();
        return holder.startsWith("Llanner/agent/") || holder.startsWith("Ljdk/vm/ci/");
    }

    private static CompilationRequestResult postpone(OutOfMemoryError error) {
        try {
            CaughtExceptions.note("serving a request", error);
        } catch (OutOfMemoryError | LinkageError uncounted) {
            // With a full heap, even loading the class that counts can fail.
        }
        return LATER;
    }

    private static CompilationRequestResult fail(Throwable error) {
        try {
            AgentState.giveUp("the agent failed: " + error);
        } catch (OutOfMemoryError unreported) {
            // The request is declined all the same.
        }
        return NEVER;
    }

    @Override
    public void notifyShutdown() {
        try {
            try {
                if (hasCompiled) Supervisor.farewell();
            } finally {
                if (AgentState.options().isStrict) StrictMode.onVmExit();
            }
        } catch (Throwable error) {
            // The compiler also ends when its input closes, and the application's exit must go on.
        }
    }
}
