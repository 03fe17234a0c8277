package lanner.agent;

import java.io.IOException;
import java.lang.module.ModuleFinder;
import java.util.Optional;
import jdk.internal.module.Modules;

/** The thread of the tier above C2. Until its time has come, it touches neither JVMCI nor Flight Recorder. */
final class Overseer extends Thread {
    private static final String JVMCI = "jdk.internal.vm.ci";
    private static final String JFR = "jdk.jfr";
    private static final int EARLY_DIVISOR = 4;
    private static final String[] JVMCI_PACKAGES = {
        "amd64", "code", "code.site", "common", "hotspot", "meta", "runtime", "services",
    };

    private Overseer() {
        // Outside the application's groups, whose threads it may count or interrupt.
        super(currentThread().getThreadGroup().getParent(), null, "Lanner tier", 0, false);
        setDaemon(true);
        setContextClassLoader(null);
    }

    /** Returns why it cannot work, or null. */
    static String launch() {
        for (String name : new String[] {JVMCI, JFR}) {
            if (ModuleLayer.boot().findModule(name).isEmpty() && ModuleFinder.ofSystem().find(name).isEmpty()) {
                return "this Java runtime lacks the module " + name;
            }
        }
        Overseer overseer = new Overseer();
        // A short program would be over before the compiler has started.
        if (Agent.options().forcesTakeover) overseer.connect();
        overseer.start();
        return null;
    }

    @Override
    public void run() {
        try {
            Options options = Agent.options();
            long delay = options.forcesTakeover ? 0 : options.startAfterMs;
            // Cached code costs little, so it may come before the sampling does.
            awaitAge(delay / EARLY_DIVISOR);
            if (!options.mayFindCachedCode()) awaitAge(delay);
            CompilerProcess compiler = connect();
            Channel channel = compiler == null ? null : compiler.take();
            if (channel != null) new Orders().follow(channel);
        } catch (IOException error) {
            Supervisor.giveUp("the compiler is lost: " + Agent.describe(error));
        } catch (Throwable error) {
            if (isShuttingDown()) Caught.noteExpected("following orders as the JVM exits", error);
            else Supervisor.giveUp(describeFailure(error));
        }
    }

    /** For a failure that ends this tier, but that takes a while to reach this thread's last catch. */
    static void noteFailure(Throwable error) {
        if (!isShuttingDown()) Strict.noteFailure(describeFailure(error));
    }

    private static String describeFailure(Throwable error) {
        return "the agent failed: " + (error.getCause() == null ? error : error.getCause());
    }

    private static void awaitAge(long ms) {
        for (long left; (left = ms - Agent.options().ageMs()) > 0; ) {
            try {
                sleep(left);
            } catch (InterruptedException error) {
                // An application that interrupts every thread does not mean this one.
            }
        }
    }

    /** Returns null if there is no compiler, which has been said. */
    private CompilerProcess connect() {
        for (String name : new String[] {"jdk.internal.loader", "jdk.internal.module"}) {
            Agent.export(Object.class.getModule(), name);
        }
        for (String name : JVMCI_PACKAGES) Agent.export(module(JVMCI), "jdk.vm.ci." + name);
        Agent.export(module(JFR), "jdk.jfr.internal");
        return Tier.INSTANCE.startCompiler();
    }

    /** A modular application's boot layer holds only what that needs. */
    private static Module module(String name) {
        Optional<Module> present = ModuleLayer.boot().findModule(name);
        return present.isPresent() ? present.get() : Modules.loadModule(name);
    }

    /** Flight Recorder refuses to start then. */
    private static boolean isShuttingDown() {
        try {
            Runtime.getRuntime().removeShutdownHook(currentThread());
            return false;
        } catch (IllegalStateException inProgress) {
            return true;
        }
    }
}
