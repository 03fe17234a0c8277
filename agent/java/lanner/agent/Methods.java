package lanner.agent;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import jdk.vm.ci.hotspot.HotSpotResolvedJavaMethod;
import jdk.vm.ci.meta.ResolvedJavaMethod;
import jdk.vm.ci.meta.ResolvedJavaType;

/** Finds loaded methods by name, and reads their state. It holds them, and so their classes, until it forgets. */
final class Methods {
    static final int TOP_TIER = 4;

    private static final long COUNTERS = VmNames.get("Method::_method_counters");
    private static final long PROFILE = VmNames.get("Method::_method_data");
    private static final long[] CALLS = offsets("_invocation_counter", 0);
    private static final long[] LOOPS = offsets("_backedge_counter", 1);
    private static final long SHIFT = VmNames.get("InvocationCounter::count_shift");
    private static final Wire.MethodState GONE = new Wire.MethodState(0, false, new Wire.LoopCode[0], false, 0);

    /** Null for a name that was looked for in vain. */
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
            HotSpotResolvedJavaMethod it = known.get(names[i]);
            states[i] = it == null ? GONE : new Wire.MethodState(Math.max(0, it.getCodeSize()),
                    it.hasCompiledCodeAtLevel(TOP_TIER), LoopEntries.of(it),
                    it.isForceInline() || it.intrinsicId() != 0, count(it, CALLS));
        }
        return states;
    }

    long[] count(String[] names) {
        long[] counts = new long[names.length];
        for (int i = 0; i < names.length; i++) {
            HotSpotResolvedJavaMethod it = known.get(names[i]);
            counts[i] = it == null ? 0 : count(it, CALLS) + count(it, LOOPS);
        }
        return counts;
    }

    String[] survey() {
        List<String> names = new ArrayList<>();
        for (Class<?> holder : Agent.instrumentation().getAllLoadedClasses()) {
            ClassLoader loader = holder.getClassLoader();
            if (loader == null || loader == ClassLoader.getPlatformClassLoader() || holder.isArray()) continue;
            for (HotSpotResolvedJavaMethod method : declaredBy(holder)) {
                if (!hasTopTierCode(method)) continue;
                names.add(name(holder, method));
                known.put(names.get(names.size() - 1), method);
            }
        }
        return names.toArray(new String[0]);
    }

    /** Of classes with the same name, the one whose method is optimized, or else has run most, is meant. */
    private void find(String[] names) {
        Set<String> wanted = new HashSet<>(), holders = new HashSet<>();
        for (String name : names) {
            if (known.containsKey(name)) continue;
            known.put(name, null);
            wanted.add(name);
            holders.add(name.substring(0, Math.max(0, name.lastIndexOf('.'))));
        }
        if (wanted.isEmpty()) return;
        for (Class<?> holder : Agent.instrumentation().getAllLoadedClasses()) {
            if (holder.isArray() || !holders.contains(holder.getName())) continue;
            for (HotSpotResolvedJavaMethod method : declaredBy(holder)) {
                String name = name(holder, method);
                if (wanted.contains(name) && rank(method) > rank(known.get(name))) known.put(name, method);
            }
        }
    }

    private static long rank(HotSpotResolvedJavaMethod method) {
        return method == null ? -1 : count(method, CALLS) + (hasTopTierCode(method) ? 1L << 40 : 0);
    }

    private static boolean hasTopTierCode(HotSpotResolvedJavaMethod method) {
        return method.hasCompiledCodeAtLevel(TOP_TIER) || LoopEntries.of(method).length > 0;
    }

    private static String name(Class<?> holder, ResolvedJavaMethod method) {
        return holder.getName() + "." + method.getName() + method.getSignature().toMethodDescriptor();
    }

    /** None unless the class is linked. */
    static List<HotSpotResolvedJavaMethod> declaredBy(Class<?> holder) {
        List<HotSpotResolvedJavaMethod> all = new ArrayList<>();
        ResolvedJavaType type = Vm.type(holder);
        if (!type.isLinked()) return all;
        for (ResolvedJavaMethod it : type.getDeclaredMethods(false)) all.add((HotSpotResolvedJavaMethod) it);
        for (ResolvedJavaMethod it : type.getDeclaredConstructors(false)) all.add((HotSpotResolvedJavaMethod) it);
        return all;
    }

    /** In the method's counters, and in its profile, where they are the first of four ints that the VM does not name. */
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
