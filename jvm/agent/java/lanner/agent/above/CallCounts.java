package lanner.agent.above;

import java.lang.ref.Reference;
import jdk.vm.ci.hotspot.HotSpotResolvedJavaMethod;
import jdk.vm.ci.meta.ResolvedJavaMethod;
import lanner.agent.state.Starter;
import lanner.agent.vm.Vm;
import lanner.agent.vm.VmNames;
import lanner.agent.vm.WeakMethod;

/** Counts the calls of a few methods. The VM counts those outside optimized code, and the starter the others. */
final class CallCounts {
    private static final long COUNTERS = VmNames.get("Method::_method_counters");
    private static final long PROFILE = VmNames.get("Method::_method_data");
    private static final long IN_COUNTERS = VmNames.get("MethodCounters::_invocation_counter");
    private static final long IN_PROFILE = offsetInProfile();
    private static final long SHIFT = VmNames.get("InvocationCounter::count_shift");

    /** An element is null if no such method was found. */
    private WeakMethod[] counted = new WeakMethod[0];

    void choose(WeakMethod[] methods) {
        Starter.stopCounting();
        counted = methods;
    }

    /** Only the differences between readings mean anything. A method that is gone has 0. */
    long[] read() {
        HotSpotResolvedJavaMethod[] methods = new HotSpotResolvedJavaMethod[counted.length];
        long[] addresses = new long[counted.length];
        for (int i = 0; i < counted.length; i++) {
            methods[i] = counted[i] == null ? null : counted[i].get();
            if (methods[i] != null) addresses[i] = Vm.address(methods[i]);
        }
        long[] counts = Starter.countCalls(addresses);
        for (int i = 0; i < counts.length; i++) {
            if (methods[i] != null) counts[i] += outsideOptimizedCode(methods[i]);
        }
        Reference.reachabilityFence(methods);
        return counts;
    }

    static long outsideOptimizedCode(ResolvedJavaMethod method) {
        long address = Vm.address(method);
        return count(address + COUNTERS, IN_COUNTERS) + count(address + PROFILE, IN_PROFILE);
    }

    private static long count(long field, long offset) {
        long record = Vm.UNSAFE.getAddress(field);
        return record == 0 ? 0 : Vm.UNSAFE.getInt(record + offset) >>> SHIFT;
    }

    /** In the profile, the counter is the first of four ints whose names the VM does not export. */
    private static long offsetInProfile() {
        long first = VmNames.get("MethodData::_arg_returned") + Long.BYTES;
        if (VmNames.get("MethodData::_tenure_traps") != first + 4 * Integer.BYTES) {
            throw new IllegalArgumentException("this JVM keeps its counters elsewhere");
        }
        return first;
    }
}
