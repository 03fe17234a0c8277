package lanner.agent.above;

import java.io.IOException;
import jdk.vm.ci.hotspot.HotSpotResolvedJavaMethod;
import lanner.agent.connection.OrderHandler;
import lanner.agent.connection.Supervisor;
import lanner.agent.install.Installations;
import lanner.agent.wire.Channel;
import lanner.agent.wire.Wire;

/** Carries out the orders of the tier above C2: to sample, and to inspect, take over or give back methods. */
final class TierOrderHandler extends OrderHandler {
    private final MethodFinder methods = new MethodFinder();
    private JfrSampler sampler;

    /** The compiler never dismisses this tier, so this ends only by throwing. Every method then goes back to C2. */
    @Override
    public void follow(Channel channel) throws IOException {
        try {
            super.follow(channel);
        } catch (RuntimeException | Error error) {
            // The JVM could end while the methods are being given back.
            TierThread.noteFailure(error);
            throw error;
        } finally {
            if (!Supervisor.isExiting()) {
                Installations.release(null);
                becomeIdle();
            }
        }
    }

    @Override
    protected Wire.Report execute(Wire.Order order, Channel channel) throws IOException {
        if (order instanceof Wire.Order.ListLost) return new Wire.Report.Lost(Installations.invalidated());
        if (order instanceof Wire.Order.Count count) return new Wire.Report.Counts(methods.count(count.value()));
        if (order instanceof Wire.Order.Collect) return sampler.collect();
        if (order instanceof Wire.Order.Inspect inspect) {
            return new Wire.Report.States(methods.inspect(inspect.value()));
        }
        if (order instanceof Wire.Order.Survey) return new Wire.Report.Methods(methods.survey());
        if (order instanceof Wire.Order.Sample sample) {
            sampler = new JfrSampler(sample.periodMs());
            sampler.start();
        } else if (order instanceof Wire.Order.Offer offer) {
            HotSpotResolvedJavaMethod method = methods.get(offer.method());
            if (method != null) compile(method, offer.osrBci(), channel);
        } else if (order instanceof Wire.Order.Evict evict) {
            for (Wire.LoopCode code : evict.value()) OsrCode.evict(code);
        } else if (order instanceof Wire.Order.Release release) {
            Installations.release(release.value());
        } else if (order instanceof Wire.Order.Rest) {
            becomeIdle();
        } else {
            return super.execute(order, channel);
        }
        return new Wire.Report.Done();
    }

    /** Stops sampling, and lets the classes of the methods that were looked up unload. */
    private void becomeIdle() {
        methods.forget();
        if (sampler != null) sampler.close();
        sampler = null;
    }
}
