package lanner.agent.above;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import jdk.vm.ci.hotspot.HotSpotResolvedJavaMethod;
import jdk.vm.ci.meta.ResolvedJavaMethod;
import lanner.agent.state.Starter;
import lanner.agent.vm.LoadedClasses;
import lanner.agent.vm.Vm;
import lanner.agent.vm.WeakMethod;
import lanner.agent.wire.Wire;

/** Finds loaded methods by name, and reads their state. It keeps no class from unloading. */
final class MethodFinder {
    private static final Wire.MethodState GONE = new Wire.MethodState(0, false, new Wire.LoopCode[0], false, 0);

    /** A name maps to null if no such method was found. */
    private final Map<String, WeakMethod> known = new HashMap<>();

    void forget() {
        known.clear();
    }

    /** Returns null unless {@link #inspect} has found it, and its class is still loaded. */
    HotSpotResolvedJavaMethod get(String name) {
        WeakMethod method = known.get(name);
        return method == null ? null : method.get();
    }

    Wire.MethodState[] inspect(String[] names) {
        find(names);
        Wire.MethodState[] states = new Wire.MethodState[names.length];
        for (int i = 0; i < names.length; i++) {
            HotSpotResolvedJavaMethod method = get(names[i]);
            states[i] = method == null ? GONE : new Wire.MethodState(Math.max(0, method.getCodeSize()),
                    method.hasCompiledCodeAtLevel(Vm.TOP_TIER), OsrCode.of(method),
                    method.isForceInline() || method.intrinsicId() != 0, CallCounts.outsideOptimizedCode(method));
        }
        return states;
    }

    /** An element is null if no such method is loaded. */
    WeakMethod[] findAll(String[] names) {
        find(names);
        WeakMethod[] methods = new WeakMethod[names.length];
        for (int i = 0; i < names.length; i++) methods[i] = known.get(names[i]);
        return methods;
    }

    /** Returns the methods outside the JDK that have optimized code. */
    String[] survey() {
        List<String> names = new ArrayList<>();
        for (Class<?> holder : Starter.loadedClasses()) {
            ClassLoader loader = holder.getClassLoader();
            if (loader == null || loader == ClassLoader.getPlatformClassLoader() || holder.isArray()) continue;
            if (holder.getName().startsWith("lanner.agent.")) continue;
            for (HotSpotResolvedJavaMethod method : Vm.declaredMethods(holder)) {
                if (!hasTopTierCode(method)) continue;
                names.add(name(holder, method));
                known.put(names.get(names.size() - 1), new WeakMethod(method));
            }
        }
        return names.toArray(new String[0]);
    }

    private void find(String[] names) {
        LoadedClasses loaded = new LoadedClasses();
        for (String name : names) {
            boolean wasNotFound = known.containsKey(name) && known.get(name) == null;
            if (wasNotFound || get(name) != null) continue;
            HotSpotResolvedJavaMethod method = search(name, loaded);
            known.put(name, method == null ? null : new WeakMethod(method));
        }
    }

    /** If several classes have the name, this prefers the method with optimized code, and then the most called. */
    private static HotSpotResolvedJavaMethod search(String name, LoadedClasses loaded) {
        String holderName = name.substring(0, Math.max(0, name.lastIndexOf('.')));
        HotSpotResolvedJavaMethod best = null;
        for (Class<?> holder : loaded.withStem(LoadedClasses.stem(holderName))) {
            if (holder.isArray() || !holder.getName().equals(holderName)) continue;
            for (HotSpotResolvedJavaMethod method : Vm.declaredMethods(holder)) {
                if (name(holder, method).equals(name) && rank(method) > rank(best)) best = method;
            }
        }
        return best;
    }

    private static long rank(HotSpotResolvedJavaMethod method) {
        return method == null ? -1 : CallCounts.outsideOptimizedCode(method) + (hasTopTierCode(method) ? 1L << 40 : 0);
    }

    private static boolean hasTopTierCode(HotSpotResolvedJavaMethod method) {
        return method.hasCompiledCodeAtLevel(Vm.TOP_TIER) || OsrCode.of(method).length > 0;
    }

    private static String name(Class<?> holder, ResolvedJavaMethod method) {
        return holder.getName() + "." + method.getName() + method.getSignature().toMethodDescriptor();
    }
}
