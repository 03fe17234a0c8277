import java.io.InputStream;
import java.util.TreeSet;
import java.util.jar.Manifest;

/** Works for a step, and prints what it can see of the JVM. Then it waits for its children, ends them, and works on. */
public final class Surroundings {
    private Surroundings() {}

    public static void main(String[] arguments) throws Exception {
        System.out.println("ready");
        Work.untilNextStep();
        try (InputStream manifest = Surroundings.class.getResource("/META-INF/MANIFEST.MF").openStream()) {
            System.out.println("version " + new Manifest(manifest).getMainAttributes().getValue("Implementation-Version"));
        }
        TreeSet<String> threads = new TreeSet<>();
        for (Thread thread : Thread.getAllStackTraces().keySet()) threads.add(thread.getName());
        System.out.println("threads " + threads);
        System.out.println("modules " + ModuleLayer.boot().modules().size());
        System.out.println("properties " + new TreeSet<>(System.getProperties().stringPropertyNames()));
        System.out.println("descendants " + ProcessHandle.current().descendants().count());

        new ProcessBuilder("true").start();
        ProcessHandle.current().children().forEach(child -> child.onExit().join());
        ProcessHandle.current().descendants().forEach(ProcessHandle::destroyForcibly);
        System.out.println("alone");
        Work.untilNextStep();
    }
}
