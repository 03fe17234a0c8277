package lanner.agent.above;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import jdk.vm.ci.hotspot.HotSpotResolvedJavaMethod;
import jdk.vm.ci.meta.ResolvedJavaMethod;
import lanner.agent.state.AgentState;
import lanner.agent.vm.Vm;
import lanner.agent.vm.VmNames;
import lanner.agent.wire.Wire;

/** Finds loaded methods by name, and reads their state. Their classes cannot unload until {@link #forget}. */
final class MethodFinder {
    private static final long COUNTERS = VmNames.get("Method::_method_counters");
    private static final long PROFILE = VmNames.get("Method::_method_data");
    private static final long[] CALLS = offsets("_invocation_counter", 0);
    private static final long[] LOOPS = offsets("_backedge_counter", 1);
    private static final long SHIFT = VmNames.get("InvocationCounter::count_shift");
    private static final Wire.MethodState GONE = new Wire.MethodState(0, false, new Wire.LoopCode[0], false, 0);

    /** A name maps to null if no such method was found. */
    private final Map<String, HotSpotResolvedJavaMethod> known = new HashMap<>();

    void forget() {
        known.clear();
    }

    /** Returns null unless {@link #inspect} has found it. */
    HotSpotResolvedJavaMethod get(String name) {
        return known.get(name);
    }

    Wire.MethodState[] inspect(String[] names) {
        find(names);
        Wire.MethodState[] states = new Wire.MethodState[names.length];
        for (int i = 0; i < names.length; i++) {
            HotSpotResolvedJavaMethod method = known.get(names[i]);
            states[i] = method == null ? GONE : new Wire.MethodState(Math.max(0, method.getCodeSize()),
                    method.hasCompiledCodeAtLevel(Vm.TOP_TIER), OsrCode.of(method),
                    method.isForceInline() || method.intrinsicId() != 0, count(method, CALLS));
        }
        return states;
    }

    /** Returns how often each method has been called or has looped outside optimized code. */
    long[] count(String[] names) {
        long[] counts = new long[names.length];
        for (int i = 0; i < names.length; i++) {
            HotSpotResolvedJavaMethod method = known.get(names[i]);
            counts[i] = method == null ? 0 : count(method, CALLS) + count(method, LOOPS);
        }
        return counts;
    }

    /** Returns the methods outside the JDK that have optimized code. */
    String[] survey() {
        List<String> names = new ArrayList<>();
        for (Class<?> holder : AgentState.loadedClasses()) {
            ClassLoader loader = holder.getClassLoader();
            if (loader == null || loader == ClassLoader.getPlatformClassLoader() || holder.isArray()) continue;
            for (HotSpotResolvedJavaMethod method : Vm.declaredMethods(holder)) {
                if (!hasTopTierCode(method)) continue;
                names.add(name(holder, method));
                known.put(names.get(names.size() - 1), method);
            }
        }
        return names.toArray(new String[0]);
    }

    /** If several classes have the name, this prefers the method with optimized code, and then the most called. */
    private void find(String[] names) {
        Set<String> wanted = new HashSet<>(), holders = new HashSet<>();
        for (String name : names) {
            if (known.containsKey(name)) continue;
            known.put(name, null);
            wanted.add(name);
            holders.add(name.substring(0, Math.max(0, name.lastIndexOf('.'))));
        }
        if (wanted.isEmpty()) return;
        for (Class<?> holder : AgentState.loadedClasses()) {
            if (holder.isArray() || !holders.contains(holder.getName())) continue;
            for (HotSpotResolvedJavaMethod method : Vm.declaredMethods(holder)) {
                String name = name(holder, method);
                if (wanted.contains(name) && rank(method) > rank(known.get(name))) known.put(name, method);
            }
        }
    }

    private static long rank(HotSpotResolvedJavaMethod method) {
        return method == null ? -1 : count(method, CALLS) + (hasTopTierCode(method) ? 1L << 40 : 0);
    }

    private static boolean hasTopTierCode(HotSpotResolvedJavaMethod method) {
        return method.hasCompiledCodeAtLevel(Vm.TOP_TIER) || OsrCode.of(method).length > 0;
    }

    private static String name(Class<?> holder, ResolvedJavaMethod method) {
        return holder.getName() + "." + method.getName() + method.getSignature().toMethodDescriptor();
    }

    /**
     * Returns a counter's offsets in the method's counters and in its profile. In the profile, the counters are the
     * first two of four ints whose names the VM does not export.
     */
    private static long[] offsets(String counter, int index) {
        long first = VmNames.get("MethodData::_arg_returned") + Long.BYTES;
        if (VmNames.get("MethodData::_tenure_traps") != first + 4 * Integer.BYTES) {
            throw new IllegalArgumentException("this JVM keeps its counters elsewhere");
        }
        return new long[] {VmNames.get("MethodCounters::" + counter), first + index * Integer.BYTES};
    }

    private static long count(ResolvedJavaMethod method, long[] offsets) {
        long address = Vm.address(method), total = 0;
        for (int i = 0; i < offsets.length; i++) {
            long record = Vm.UNSAFE.getAddress(address + (i == 0 ? COUNTERS : PROFILE));
            if (record != 0) total += Vm.UNSAFE.getInt(record + offsets[i]) >>> SHIFT;
        }
        return total;
    }
}
