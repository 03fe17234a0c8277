package lanner.agent.connection;

import java.io.IOException;
import jdk.vm.ci.hotspot.HotSpotCompilationRequest;
import jdk.vm.ci.hotspot.HotSpotResolvedJavaMethod;
import lanner.agent.questions.Questions;
import lanner.agent.questions.SymbolTable;
import lanner.agent.state.AgentState;
import lanner.agent.vm.Vm;
import lanner.agent.wire.Channel;
import lanner.agent.wire.Wire;

/**
 * Serves a channel on which the compiler takes the initiative. It answers questions about cached code, and carries out
 * the orders that install such code. The tier above C2 extends it with more orders.
 */
public class OrderHandler {
    private SymbolTable symbols = new SymbolTable();

    protected OrderHandler() {}

    /** Returns when the compiler dismisses the agent. */
    public void follow(Channel channel) throws IOException {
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
                channel.send(new Wire.FromAgent.Report(execute(order.value(), channel)));
            }
            symbols.loosen();
            Supervisor.reportCaught();
        }
    }

    protected Wire.Report execute(Wire.Order order, Channel channel) throws IOException {
        if (order instanceof Wire.Order.Preload preload) return preload(preload);
        if (!(order instanceof Wire.Order.Forget)) throw CompilerProcess.unexpectedMessage();
        symbols = new SymbolTable();
        return new Wire.Report.Done();
    }

    private Wire.Report preload(Wire.Order.Preload order) {
        HotSpotResolvedJavaMethod method;
        try {
            method = symbols.method(order.method());
        } catch (SymbolTable.Gone gone) {
            return new Wire.Report.NotPreloaded(gone.getMessage(), false);
        }
        if (Vm.isObserved()) return new Wire.Report.NotPreloaded("a debugger or profiler is watching", false);
        // A compiler process before this one may have compiled it.
        if (!AgentState.options().isAboveC2 && order.osrBci() == null && method.hasCompiledCodeAtLevel(Vm.TOP_TIER)) {
            return new Wire.Report.NotPreloaded("it has code already", false);
        }
        HotSpotCompilationRequest request = Compilation.request(method, order.osrBci());
        if (new Compilation(request, symbols).install(order.reuse()) instanceof Wire.FromAgent.Rejected rejected) {
            return new Wire.Report.NotPreloaded(rejected.message(), rejected.isTransient());
        }
        return new Wire.Report.Preloaded(request.getId());
    }
}
