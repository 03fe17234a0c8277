package lanner.agent.above;

import java.io.IOException;
import java.lang.module.ModuleFinder;
import java.util.Optional;
import jdk.internal.module.Modules;
import lanner.agent.connection.CompilerProcess;
import lanner.agent.connection.JvmciCompiler;
import lanner.agent.connection.Supervisor;
import lanner.agent.state.AgentState;
import lanner.agent.state.CaughtExceptions;
import lanner.agent.state.Options;
import lanner.agent.state.StrictMode;
import lanner.agent.wire.Channel;

/** The thread of the tier above C2. It touches neither JVMCI nor Flight Recorder during the initial delay. */
public final class TierThread extends Thread {
    private static final String JVMCI = "jdk.internal.vm.ci";
    private static final String JFR = "jdk.jfr";
    private static final int PRELOAD_DELAY_DIVISOR = 4;
    private static final String[] JVMCI_PACKAGES = {
        "amd64", "code", "code.site", "common", "hotspot", "meta", "runtime", "services",
    };

    private TierThread() {
        // The thread stays outside the application's groups, whose threads the application may count or interrupt.
        super(currentThread().getThreadGroup().getParent(), null, "Lanner tier", 0, false);
        setDaemon(true);
        setContextClassLoader(null);
    }

    /** Starts the thread. Returns why the tier cannot work, or null. */
    public static String launch() {
        for (String name : new String[] {JVMCI, JFR}) {
            if (ModuleLayer.boot().findModule(name).isEmpty() && ModuleFinder.ofSystem().find(name).isEmpty()) {
                return "this Java runtime lacks the module " + name;
            }
        }
        TierThread thread = new TierThread();
        // A short program would be over before the compiler has started.
        if (AgentState.options().forcesTakeover) thread.connect();
        thread.start();
        return null;
    }

    @Override
    public void run() {
        try {
            Options options = AgentState.options();
            long delayMs = options.forcesTakeover ? 0 : options.startAfterMs;
            // Cached code costs little, so it may come before the sampling does.
            awaitAge(delayMs / PRELOAD_DELAY_DIVISOR);
            if (!options.mayFindCachedCode()) awaitAge(delayMs);
            CompilerProcess compiler = connect();
            Channel channel = compiler == null ? null : compiler.take();
            if (channel != null) new TierOrderHandler().follow(channel);
        } catch (IOException error) {
            Supervisor.giveUp("the compiler is lost: " + AgentState.describe(error));
        } catch (Throwable error) {
            if (isShuttingDown()) CaughtExceptions.noteExpected("following orders as the JVM exits", error);
            else Supervisor.giveUp(describeFailure(error));
        }
    }

    /** Tells {@code --strict} at once of a failure that ends the tier, since {@link #run} learns of it only later. */
    static void noteFailure(Throwable error) {
        if (!isShuttingDown()) StrictMode.noteFailure(describeFailure(error));
    }

    private static String describeFailure(Throwable error) {
        return "the agent failed: " + (error.getCause() == null ? error : error.getCause());
    }

    private static void awaitAge(long ageMs) {
        for (long leftMs; (leftMs = ageMs - AgentState.options().ageMs()) > 0; ) {
            try {
                sleep(leftMs);
            } catch (InterruptedException error) {
                // An application may interrupt every thread, which is no reason to start early.
            }
        }
    }

    /** Returns null if no compiler can be started. That failure has then been reported. */
    private CompilerProcess connect() {
        for (String name : new String[] {"jdk.internal.loader", "jdk.internal.module"}) {
            AgentState.export(Object.class.getModule(), name);
        }
        for (String name : JVMCI_PACKAGES) AgentState.export(module(JVMCI), "jdk.vm.ci." + name);
        AgentState.export(module(JFR), "jdk.jfr.internal");
        return JvmciCompiler.INSTANCE.startCompiler();
    }

    /** A modular application's boot layer holds only the modules that it needs, so others have to be loaded. */
    private static Module module(String name) {
        Optional<Module> present = ModuleLayer.boot().findModule(name);
        return present.isPresent() ? present.get() : Modules.loadModule(name);
    }

    /** Flight Recorder refuses to start while the JVM shuts down, which is no failure of the tier. */
    private static boolean isShuttingDown() {
        try {
            Runtime.getRuntime().removeShutdownHook(currentThread());
            return false;
        } catch (IllegalStateException inProgress) {
            return true;
        }
    }
}
