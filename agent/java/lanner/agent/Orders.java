package lanner.agent;

import java.io.IOException;
import jdk.vm.ci.hotspot.HotSpotCompilationRequest;
import jdk.vm.ci.hotspot.HotSpotResolvedJavaMethod;

/** Carries out the compiler's orders. */
final class Orders {
    private final Methods methods = new Methods();
    private SymbolTable symbols = new SymbolTable();
    private Sampler sampler;

    /** Until it is dismissed. Above C2 it ends only by throwing, and every method is then C2's again. */
    void follow(Channel channel) throws IOException, InstantiationException {
        try {
            channel.send(new Wire.FromAgent.Follow());
            while (true) {
                Wire.FromCompiler message = channel.receive();
                if (message instanceof Wire.FromCompiler.AskAll batch) {
                    channel.send(Questions.replyAll(batch, symbols));
                } else if (!(message instanceof Wire.FromCompiler.Order order)) {
                    throw CompilerProcess.unexpectedMessage();
                } else if (order.value() instanceof Wire.Order.Dismiss) {
                    return;
                } else {
                    channel.send(new Wire.FromAgent.Report(obey(order.value(), channel)));
                }
                Supervisor.reportCaught();
            }
        } catch (InstantiationException | RuntimeException | Error error) {
            // The JVM could end while the methods are being given back.
            if (Agent.options().isAboveC2) Overseer.noteFailure(error);
            throw error;
        } finally {
            if (Agent.options().isAboveC2 && !Supervisor.isExiting()) {
                Installations.release(null);
                rest();
            }
        }
    }

    private Wire.Report obey(Wire.Order order, Channel channel) throws IOException, InstantiationException {
        if (order instanceof Wire.Order.Preload it) return preload(it);
        if (order instanceof Wire.Order.ListLost) return new Wire.Report.Lost(Installations.invalidated());
        if (order instanceof Wire.Order.Count it) return new Wire.Report.Counts(methods.count(it.value()));
        if (order instanceof Wire.Order.Collect) return sampler.collect();
        if (order instanceof Wire.Order.Inspect it) return new Wire.Report.States(methods.inspect(it.value()));
        if (order instanceof Wire.Order.Survey) return new Wire.Report.Methods(methods.survey());
        if (order instanceof Wire.Order.Sample it) {
            sampler = new Sampler(it.periodMs());
            sampler.start();
        } else if (order instanceof Wire.Order.Offer it) {
            offer(methods.get(it.method()), it.osrBci(), channel);
        } else if (order instanceof Wire.Order.Evict it) {
            for (Wire.LoopCode code : it.value()) LoopEntries.evict(code);
        } else if (order instanceof Wire.Order.Release it) {
            Installations.release(it.value());
        } else if (order instanceof Wire.Order.Forget) {
            symbols = new SymbolTable();
        } else {
            rest();
        }
        return new Wire.Report.Done();
    }

    private static void offer(HotSpotResolvedJavaMethod method, Integer osrBci, Channel channel) throws IOException {
        if (method != null) new Compilation(Compilation.request(method, osrBci)).runOn(channel);
    }

    private Wire.Report preload(Wire.Order.Preload order) {
        HotSpotResolvedJavaMethod method = symbols.method(order.method());
        if (VmStructs.isObserved()) return new Wire.Report.NotPreloaded("a debugger or profiler is watching", false);
        // A compiler process before this one may have compiled it.
        if (!Agent.options().isAboveC2 && order.osrBci() == null && method.hasCompiledCodeAtLevel(Methods.TOP_TIER)) {
            return new Wire.Report.NotPreloaded("it has code already", false);
        }
        HotSpotCompilationRequest request = Compilation.request(method, order.osrBci());
        if (new Compilation(request, symbols).install(order.reuse()) instanceof Wire.FromAgent.Rejected it) {
            return new Wire.Report.NotPreloaded(it.message(), it.isTransient());
        }
        return new Wire.Report.Preloaded(request.getId());
    }

    private void rest() {
        methods.forget();
        if (sampler != null) sampler.close();
        sampler = null;
    }
}
