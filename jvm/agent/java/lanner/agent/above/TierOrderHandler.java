package lanner.agent.above;

import java.io.IOException;
import jdk.vm.ci.hotspot.HotSpotResolvedJavaMethod;
import lanner.agent.connection.Compilation;
import lanner.agent.connection.OrderHandler;
import lanner.agent.install.CodeSwitch;
import lanner.agent.install.Installations;
import lanner.agent.state.Starter;
import lanner.agent.vm.InliningBans;
import lanner.agent.vm.Vm;
import lanner.agent.wire.Channel;
import lanner.agent.wire.Wire;

/** Carries out the orders of the tier above C2: to sample and count, and to compile, switch or give back methods. */
final class TierOrderHandler extends OrderHandler {
    private final MethodFinder methods = new MethodFinder();
    private final CallCounts calls = new CallCounts();

    @Override
    protected Wire.Report execute(Wire.Order order, Channel channel) throws IOException {
        if (order instanceof Wire.Order.ListLost) return new Wire.Report.Lost(Installations.invalidated());
        if (order instanceof Wire.Order.ReadCounts) return new Wire.Report.Counts(calls.read());
        if (order instanceof Wire.Order.Switch wanted) return new Wire.Report.Running(CodeSwitch.switchTo(wanted.value()));
        if (order instanceof Wire.Order.Inspect inspect) {
            return new Wire.Report.States(methods.inspect(inspect.value()));
        }
        if (order instanceof Wire.Order.Survey) return new Wire.Report.Methods(methods.survey());
        if (order instanceof Wire.Order.Sample sample) {
            Starter.startSampling(Vm.address(Thread.currentThread()), sample.periodMs());
        } else if (order instanceof Wire.Order.Collect) {
            channel.sendSamples();
        } else if (order instanceof Wire.Order.CollectCounters counters) {
            channel.sendCounters(counters.words());
        } else if (order instanceof Wire.Order.Offer offer) {
            Compilation compilation = prepare(offer);
            if (compilation != null) compilation.runOn(channel);
        } else if (order instanceof Wire.Order.Count count) {
            calls.choose(methods.findAll(count.value()));
        } else if (order instanceof Wire.Order.StopCounting) {
            Starter.stopCounting();
        } else if (order instanceof Wire.Order.BanInlining ban) {
            banInlining(methods.get(ban.method()), ban.isBanned());
        } else if (order instanceof Wire.Order.Evict evict) {
            for (Wire.LoopCode code : evict.value()) OsrCode.evict(code);
        } else if (order instanceof Wire.Order.Release release) {
            Installations.release(release.value());
        } else if (order instanceof Wire.Order.Rest) {
            methods.forget();
            Installations.shrink();
            Starter.stopCounting();
            Starter.stopSampling();
        } else {
            return super.execute(order, channel);
        }
        return new Wire.Report.Done();
    }

    private static void banInlining(HotSpotResolvedJavaMethod method, boolean isBanned) {
        if (method == null) return;
        if (isBanned) InliningBans.impose(method);
        else InliningBans.lift(method);
    }

    /** This has a frame of its own, so that no variable holds the method while it is compiled. */
    private Compilation prepare(Wire.Order.Offer offer) {
        HotSpotResolvedJavaMethod method = methods.get(offer.method());
        return method == null ? null : new Compilation(Compilation.request(method, offer.osrBci()));
    }
}
