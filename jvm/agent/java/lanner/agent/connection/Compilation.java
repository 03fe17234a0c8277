package lanner.agent.connection;

import java.io.IOException;
import jdk.vm.ci.code.BailoutException;
import jdk.vm.ci.code.CompilationRequestResult;
import jdk.vm.ci.code.InstalledCode;
import jdk.vm.ci.hotspot.HotSpotCompilationRequest;
import jdk.vm.ci.hotspot.HotSpotCompilationRequestResult;
import jdk.vm.ci.hotspot.HotSpotResolvedJavaMethod;
import jdk.vm.ci.meta.DeoptimizationReason;
import jdk.vm.ci.runtime.JVMCICompiler;
import lanner.agent.install.CodeSwitch;
import lanner.agent.install.Installations;
import lanner.agent.install.Installer;
import lanner.agent.install.RandomInvalidator;
import lanner.agent.install.Speculations;
import lanner.agent.questions.Dependencies;
import lanner.agent.questions.Questions;
import lanner.agent.questions.SymbolTable;
import lanner.agent.state.AgentState;
import lanner.agent.vm.InliningBans;
import lanner.agent.vm.Vm;
import lanner.agent.vm.VmNames;
import lanner.agent.wire.Channel;
import lanner.agent.wire.Wire;

/** Sends one request to the compiler, answers the compiler's questions, and installs the code that comes back. */
public final class Compilation {
    private static final long[] OBSERVER_FLAGS = {
        VmNames.get("JVMCICompileState::_jvmti_can_access_local_variables"),
        VmNames.get("JVMCICompileState::_jvmti_can_pop_frame"),
        VmNames.get("JVMCICompileState::_jvmti_can_post_on_exceptions"),
    };

    private final SymbolTable symbols;
    /** Only the table holds the method, so that its class can unload while LLVM works. */
    private final int rootId;
    private final String name;
    private final int id;
    private final int entryBci;
    /** The VM's record of a request that it has made, or 0. */
    private final long compileState;
    private boolean isInstalled;
    private int inlinedBytecodes;

    public Compilation(HotSpotCompilationRequest request) {
        this(request, new SymbolTable());
    }

    Compilation(HotSpotCompilationRequest request, SymbolTable symbols) {
        this.symbols = symbols;
        HotSpotResolvedJavaMethod root = request.getMethod();
        rootId = symbols.methodId(root);
        name = Vm.mirror(root.getDeclaringClass()).getName() + "." + root.getName();
        id = request.getId();
        entryBci = request.getEntryBCI();
        compileState = request.getJvmciEnv();
    }

    /** Makes up a request that HotSpot has not made. With a null {@code osrBci} it is for the normal entry. */
    public static HotSpotCompilationRequest request(HotSpotResolvedJavaMethod method, Integer osrBci) {
        int entry = osrBci == null ? JVMCICompiler.INVOCATION_ENTRY_BCI : osrBci;
        return new HotSpotCompilationRequest(method, entry, 0, method.allocateCompileId(entry));
    }

    CompilationRequestResult run() {
        Wire.FromCompiler.Done done = deliver();
        if (done != null) finish(done);
        // Installed code runs, even if the compiler did not live to hear of it.
        if (isInstalled) return HotSpotCompilationRequestResult.success(inlinedBytecodes);
        if (done == null) return JvmciCompiler.LATER;
        String failure = done.failure() != null ? done.failure() : "no code was installed";
        return HotSpotCompilationRequestResult.failure(failure, done.mayRetry());
    }

    /** Runs the compilation on a channel that the caller already holds. */
    public void runOn(Channel channel) throws IOException {
        channel.send(describe());
        finish(converse(channel));
    }

    private void finish(Wire.FromCompiler.Done done) {
        Supervisor.keepOutcome(done.outcome());
        Supervisor.reportCaught();
        if (done.isFault() && AgentState.options().isStrict) {
            AgentState.giveUp("the compiler failed on " + name + ": " + done.failure());
        }
    }

    /**
     * Sends the request, and returns its outcome. If the process dies on it, the next process is told that the request
     * was lost, and does not try it again. Returns null if no process gives an outcome.
     */
    private Wire.FromCompiler.Done deliver() {
        Wire.FromAgent.Compile compile = describe();
        Wire.FromAgent opening = compile;
        for (int attempt = 0; attempt < Supervisor.MAX_ATTEMPTS; attempt++) {
            CompilerProcess compiler = Supervisor.running();
            if (compiler == null) return null;
            Channel channel = compiler.take();
            if (channel == null) continue;
            boolean isSent = false;
            try {
                channel.send(opening);
                isSent = true;
                return converse(channel);
            } catch (IOException error) {
                CompilerProcess.End end = compiler.killAfter(error);
                if (end == CompilerProcess.End.ABANDONED || end == CompilerProcess.End.CUT_OFF) return null;
                if (isSent && opening == compile) {
                    boolean timedOut = end == CompilerProcess.End.HUNG;
                    opening = new Wire.FromAgent.Lost(compile.id(), compile.request(), compile.symbols(), timedOut);
                }
            } catch (RuntimeException | Error error) {
                // The channel is in the middle of a conversation that nobody will finish.
                compiler.abandon();
                throw error;
            } finally {
                compiler.release(channel);
            }
        }
        Supervisor.giveUp("the compiler keeps failing");
        return null;
    }

    private Wire.FromAgent.Compile describe() {
        HotSpotResolvedJavaMethod root = symbols.method(rootId);
        Integer osrBci = entryBci < 0 ? null : Integer.valueOf(entryBci);
        int missedHandlers =
                root.getProfilingInfo().getDeoptimizationCount(DeoptimizationReason.NotCompiledExceptionHandler);
        Wire.Request wanted = new Wire.Request(rootId, osrBci, new Speculations(root).failed(), missedHandlers);
        return new Wire.FromAgent.Compile(id, wanted, symbols.defineNew(), isObserved());
    }

    private boolean isObserved() {
        if (AgentState.options().isAboveC2) return Vm.isObserved();
        for (long offset : OBSERVER_FLAGS) {
            if (compileState != 0 && Vm.UNSAFE.getByte(compileState + offset) != 0) return true;
        }
        return false;
    }

    private Wire.FromCompiler.Done converse(Channel channel) throws IOException {
        while (true) {
            // HotSpot holds the method of a request of its own, whatever the agent does.
            if (AgentState.options().isAboveC2) symbols.loosen();
            Wire.FromCompiler message = channel.receive();
            if (message instanceof Wire.FromCompiler.Ask ask) {
                channel.send(new Wire.FromAgent.Reply(Questions.reply(ask.value(), symbols)));
            } else if (message instanceof Wire.FromCompiler.AskAll batch) {
                channel.send(Questions.replyAll(batch, symbols));
            } else if (message instanceof Wire.FromCompiler.Install install) {
                channel.send(install(install.value(), symbols));
            } else if (message instanceof Wire.FromCompiler.Reuse reuse) {
                channel.send(install(reuse.value()));
            } else if (message instanceof Wire.FromCompiler.Done done) {
                return done;
            } else {
                throw CompilerProcess.unexpectedMessage();
            }
        }
    }

    Wire.FromAgent install(Wire.Reuse reuse) {
        try {
            return install(reuse.code(), symbols.renumberedFor(reuse));
        } catch (SymbolTable.Gone gone) {
            return new Wire.FromAgent.Rejected(gone.getMessage(), true);
        }
    }

    private Wire.FromAgent install(Wire.Code code, SymbolTable codeSymbols) {
        HotSpotResolvedJavaMethod root;
        InstalledCode installed;
        boolean isParked = AgentState.options().parksCode;
        try {
            root = symbols.method(rootId);
            HotSpotCompilationRequest request = new HotSpotCompilationRequest(root, entryBci, compileState, id);
            installed = new Installer(code, codeSymbols).install(AgentState.options().codeName, request,
                    new Speculations(root), Dependencies.fromWire(code.assumptions(), symbols), !isParked);
        } catch (BailoutException bailout) {
            return new Wire.FromAgent.Rejected(AgentState.describe(bailout), !bailout.isPermanent());
        } catch (Throwable error) {
            boolean isTransient = error instanceof OutOfMemoryError || error instanceof SymbolTable.Gone;
            return new Wire.FromAgent.Rejected(AgentState.describe(error), isTransient);
        }
        isInstalled = true;
        for (int methodId : code.methods()) {
            HotSpotResolvedJavaMethod method = codeSymbols.method(methodId);
            if (!method.equals(root)) inlinedBytecodes += Math.max(0, method.getCodeSize());
        }
        if (AgentState.options().wantsDeoptimizations) Installations.track(id, root, installed);
        if (isParked) CodeSwitch.park(id, installed);
        else if (AgentState.options().isAboveC2) InliningBans.impose(root);
        if (AgentState.options().stressesInvalidation) RandomInvalidator.offer(root, installed);
        return new Wire.FromAgent.Installed();
    }
}
