package lanner.agent;

import java.io.IOException;
import java.lang.instrument.Instrumentation;
import jdk.vm.ci.hotspot.HotSpotCompilationRequest;
import jdk.vm.ci.hotspot.HotSpotResolvedJavaMethod;
import jdk.vm.ci.runtime.JVMCICompiler;

/** Carries out the compiler's orders. */
final class Orders {
    private final Methods methods;
    private Sampler sampler;

    Orders(Instrumentation instrumentation) {
        methods = new Methods(instrumentation);
    }

    /** Ends only by throwing. Every method is then C2's again. */
    void follow(Channel channel) throws IOException, InstantiationException {
        try {
            channel.send(new Wire.FromAgent.Follow());
            while (channel.receive() instanceof Wire.FromCompiler.Order order) {
                channel.send(new Wire.FromAgent.Report(obey(order.value(), channel)));
            }
            throw CompilerProcess.unexpectedMessage();
        } finally {
            if (!Supervisor.isExiting()) {
                Installations.release(null);
                rest();
            }
        }
    }

    private Wire.Report obey(Wire.Order order, Channel channel) throws IOException, InstantiationException {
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
        } else {
            rest();
        }
        return new Wire.Report.Done();
    }

    private static void offer(HotSpotResolvedJavaMethod method, Integer osrBci, Channel channel) throws IOException {
        if (method == null) return;
        int entry = osrBci == null ? JVMCICompiler.INVOCATION_ENTRY_BCI : osrBci;
        new Compilation(new HotSpotCompilationRequest(method, entry, 0, method.allocateCompileId(entry))).runOn(channel);
    }

    private void rest() {
        methods.forget();
        if (sampler != null) sampler.close();
        sampler = null;
    }
}
