package lanner.agent;

import java.lang.reflect.Executable;
import jdk.vm.ci.hotspot.HotSpotResolvedJavaMethod;
import lanner.agent.connection.Compilation;
import lanner.agent.connection.JvmciCompiler;
import lanner.agent.vm.Vm;

/**
 * Lets Lanner's tests compile and install a method at once, on the calling thread, as if HotSpot had asked.
 *
 * <p>Programs find this class by name, since in place of C2 the agent's jar is on the boot class path.
 */
public final class OnDemand {
    static {
        // HotSpot may not have started JVMCI yet, and so not opened it to the agent.
        new Locator();
    }

    private OnDemand() {}

    /**
     * Links the method's class without initializing it, and returns null if code was installed, or else why not.
     *
     * @param method an {@link Executable}, or JVMCI's {@code ResolvedJavaMethod}, which can also be an initializer
     */
    public static String compile(Object method) {
        HotSpotResolvedJavaMethod root =
                (HotSpotResolvedJavaMethod) (method instanceof Executable mirror ? Vm.method(mirror) : method);
        root.getDeclaringClass().link();
        Object failure = JvmciCompiler.INSTANCE.compileMethod(Compilation.request(root, null)).getFailure();
        return failure == null ? null : failure.toString();
    }
}
