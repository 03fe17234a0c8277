package lanner.agent;

import java.io.IOException;
import jdk.vm.ci.code.BailoutException;
import jdk.vm.ci.code.CompilationRequestResult;
import jdk.vm.ci.code.InstalledCode;
import jdk.vm.ci.hotspot.HotSpotCompilationRequest;
import jdk.vm.ci.hotspot.HotSpotCompilationRequestResult;
import jdk.vm.ci.hotspot.HotSpotResolvedJavaMethod;
import jdk.vm.ci.meta.DeoptimizationReason;
import jdk.vm.ci.runtime.JVMCICompiler;

/** The conversation about one request. */
final class Compilation {
    private static final long[] OBSERVER_FLAGS = {
        VmNames.get("JVMCICompileState::_jvmti_can_access_local_variables"),
        VmNames.get("JVMCICompileState::_jvmti_can_pop_frame"),
        VmNames.get("JVMCICompileState::_jvmti_can_post_on_exceptions"),
    };

    private final HotSpotCompilationRequest request;
    private final HotSpotResolvedJavaMethod root;
    private final SymbolTable symbols;
    private final Speculations speculations;
    private boolean isInstalled;
    private int inlinedBytecodes;

    Compilation(HotSpotCompilationRequest request) {
        this(request, new SymbolTable());
    }

    Compilation(HotSpotCompilationRequest request, SymbolTable symbols) {
        this.request = request;
        this.symbols = symbols;
        root = request.getMethod();
        speculations = new Speculations(root);
    }

    /** One that HotSpot has not made. */
    static HotSpotCompilationRequest request(HotSpotResolvedJavaMethod method, Integer osrBci) {
        int entry = osrBci == null ? JVMCICompiler.INVOCATION_ENTRY_BCI : osrBci;
        return new HotSpotCompilationRequest(method, entry, 0, method.allocateCompileId(entry));
    }

    CompilationRequestResult run() {
        Wire.FromCompiler.Done done = deliver();
        if (done != null) finish(done);
        // Installed code runs, even if the compiler did not live to hear of it.
        if (isInstalled) return HotSpotCompilationRequestResult.success(inlinedBytecodes);
        if (done == null) return Tier.LATER;
        String failure = done.failure() != null ? done.failure() : "no code was installed";
        return HotSpotCompilationRequestResult.failure(failure, done.mayRetry());
    }

    /** On a channel that the caller holds. */
    void runOn(Channel channel) throws IOException {
        channel.send(describe());
        finish(converse(channel));
    }

    private void finish(Wire.FromCompiler.Done done) {
        Supervisor.keep(done.outcome());
        Supervisor.reportCaught();
        if (done.isFault() && Agent.options().isStrict) {
            Agent.giveUp("the compiler failed on " + name() + ": " + done.failure());
        }
    }

    /** Sends the request, or the news of its loss, until a process sees it through. Returns null if none does. */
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
                CompilerProcess.End end = compiler.kill(CompilerProcess.End.DIED);
                if (end == CompilerProcess.End.ABANDONED) return null;
                if (isSent && opening == compile) {
                    boolean timedOut = end == CompilerProcess.End.HUNG;
                    opening = new Wire.FromAgent.Lost(compile.id(), compile.request(), compile.symbols(), timedOut);
                }
            } catch (RuntimeException | Error error) {
                // The channel is in the middle of a conversation that nobody will finish.
                compiler.kill(CompilerProcess.End.ABANDONED);
                throw error;
            } finally {
                compiler.release(channel);
            }
        }
        Supervisor.giveUp("the compiler keeps failing");
        return null;
    }

    private Wire.FromAgent.Compile describe() {
        Integer osrBci = request.getEntryBCI() < 0 ? null : Integer.valueOf(request.getEntryBCI());
        int missed = root.getProfilingInfo().getDeoptimizationCount(DeoptimizationReason.NotCompiledExceptionHandler);
        Wire.Request what = new Wire.Request(symbols.methodId(root), osrBci, speculations.failed(), missed);
        return new Wire.FromAgent.Compile(request.getId(), what, symbols.defineNew(), isObserved());
    }

    private boolean isObserved() {
        if (Agent.options().isAboveC2) return VmStructs.isObserved();
        long state = request.getJvmciEnv();
        for (long offset : OBSERVER_FLAGS) {
            if (state != 0 && Vm.UNSAFE.getByte(state + offset) != 0) return true;
        }
        return false;
    }

    private Wire.FromCompiler.Done converse(Channel channel) throws IOException {
        while (true) {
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
        return install(reuse.code(), symbols.renumberedFor(reuse));
    }

    private Wire.FromAgent install(Wire.Code code, SymbolTable own) {
        InstalledCode installed;
        try {
            installed = new Installer(code, own).install(
                    Agent.options().codeName, request, speculations, Dependencies.fromWire(code.assumptions(), symbols));
        } catch (BailoutException bailout) {
            return new Wire.FromAgent.Rejected(Agent.describe(bailout), !bailout.isPermanent());
        } catch (Throwable error) {
            return new Wire.FromAgent.Rejected(Agent.describe(error), error instanceof OutOfMemoryError);
        }
        isInstalled = true;
        for (int id : code.methods()) {
            if (!own.method(id).equals(root)) inlinedBytecodes += Math.max(0, own.method(id).getCodeSize());
        }
        if (Agent.options().isAboveC2) InliningBans.impose(root);
        if (Agent.options().wantsDeoptimizations) Installations.track(request.getId(), root, installed);
        if (Agent.options().stressesInvalidation) Invalidator.offer(root, installed);
        return new Wire.FromAgent.Installed();
    }

    private String name() {
        return Vm.mirror(root.getDeclaringClass()).getName() + "." + root.getName();
    }
}
