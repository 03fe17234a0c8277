package lanner.agent.above;

import java.util.ArrayList;
import java.util.List;
import jdk.internal.module.Modules;
import jdk.vm.ci.hotspot.HotSpotJVMCIRuntime;
import lanner.agent.connection.JvmciCompiler;
import lanner.agent.state.AgentState;
import lanner.agent.vm.Vm;

/** Loads JVMCI's module into a running JVM, opens it to the agent alone, and starts it. */
final class JvmciLoader {
    private static final String[] JVMCI_PACKAGES = {
        "amd64", "code", "code.site", "common", "hotspot", "meta", "runtime", "services",
    };

    private JvmciLoader() {}

    static void load() {
        AgentState.export(Object.class.getModule(), "jdk.internal.module");
        Module jvmci = Modules.loadModule("jdk.internal.vm.ci");
        for (String name : JVMCI_PACKAGES) AgentState.export(jvmci, "jdk.vm.ci." + name);

        // JVMCI searches the context loader for services, and that must not be the application's.
        Thread thread = Thread.currentThread();
        ClassLoader contextLoader = thread.getContextClassLoader();
        thread.setContextClassLoader(JvmciLoader.class.getClassLoader());
        try {
            listenForExit();
        } finally {
            thread.setContextClassLoader(contextLoader);
        }
    }

    /** JVMCI collects its listeners only as it starts, which in an attached JVM may be long ago. */
    private static void listenForExit() {
        long field = Vm.UNSAFE.objectFieldOffset(HotSpotJVMCIRuntime.class, "vmEventListeners");
        List<Object> listeners = new ArrayList<>((List<?>) Vm.UNSAFE.getReference(Vm.RUNTIME, field));
        listeners.add(JvmciCompiler.INSTANCE);
        Vm.UNSAFE.putReferenceVolatile(Vm.RUNTIME, field, listeners);
    }
}
