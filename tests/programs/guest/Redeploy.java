import java.lang.ref.WeakReference;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.function.IntSupplier;

/** Runs a plug-in for a step, drops its loader, and says whether that unloads. Given an argument, it does other work. */
public final class Redeploy {
    /** The agent may hold a class for as long as it handles one message. */
    private static final int COLLECTIONS = 5;

    private Redeploy() {}

    private static WeakReference<ClassLoader> deploy() throws Exception {
        URL[] classPath = {Redeploy.class.getProtectionDomain().getCodeSource().getLocation()};
        try (URLClassLoader loader = new URLClassLoader(classPath, null)) {
            IntSupplier plugin = (IntSupplier) loader.loadClass("Plugin").getConstructor().newInstance();
            System.out.println("ready");
            while (!Work.isStepDue()) {
                if (plugin.getAsInt() != 0) throw new AssertionError("a wrong sum");
            }
            return new WeakReference<>(loader);
        }
    }

    public static void main(String[] arguments) throws Exception {
        if (arguments.length > 0) {
            OtherJob.run();
            return;
        }
        WeakReference<ClassLoader> loader = deploy();
        for (int i = 0; i < COLLECTIONS && !loader.refersTo(null); i++) {
            Thread.sleep(50);
            System.gc();
        }
        System.out.println(loader.refersTo(null) ? "unloaded" : "still alive");
    }

    /** Its cached code waits for ever in a run that never loads it. */
    private static final class OtherJob {
        static int dot(byte[] data) {
            int sum = 0;
            for (byte each : data) sum += each * each;
            return sum;
        }

        static void run() {
            System.out.println("ready");
            byte[] data = new byte[4096];
            while (!Work.isStepDue()) {
                if (dot(data) != 0) throw new AssertionError("a wrong sum");
            }
        }
    }
}
