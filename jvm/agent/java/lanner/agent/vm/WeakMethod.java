package lanner.agent.vm;

import java.lang.ref.WeakReference;
import jdk.vm.ci.hotspot.HotSpotResolvedJavaMethod;
import jdk.vm.ci.meta.ResolvedJavaMethod;

/** Refers to a method, and lets its class unload. JVMCI's own object would keep the class alive. */
public final class WeakMethod {
    private final WeakReference<Class<?>> holder;
    private final long address;
    private final int redefinitions;
    /** The VM's own methods for method handles cannot be found again, and their classes never unload. */
    private final HotSpotResolvedJavaMethod permanent;
    private WeakReference<HotSpotResolvedJavaMethod> latest;

    public WeakMethod(HotSpotResolvedJavaMethod method) {
        Class<?> mirror = Vm.mirror(method.getDeclaringClass());
        holder = new WeakReference<>(mirror);
        address = Vm.address(method);
        redefinitions = Vm.redefinitions(mirror);
        permanent = mirror.getClassLoader() == null && !mirror.isHidden() ? method : null;
        latest = new WeakReference<>(method);
    }

    /** Returns null if the class has been unloaded, and may if it has been redefined. */
    public HotSpotResolvedJavaMethod get() {
        HotSpotResolvedJavaMethod method = permanent != null ? permanent : latest.get();
        if (method != null) return method;
        Class<?> mirror = holder.get();
        if (mirror == null) return null;
        for (ResolvedJavaMethod candidate : Vm.type(mirror).getAllMethods(false)) {
            if (Vm.address(candidate) == address) method = (HotSpotResolvedJavaMethod) candidate;
        }
        // After a redefinition, the address may be another method's.
        if (method == null || Vm.redefinitions(mirror) != redefinitions) return null;
        latest = new WeakReference<>(method);
        return method;
    }
}
