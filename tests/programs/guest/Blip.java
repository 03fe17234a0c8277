import java.lang.classfile.ClassFile;
import java.lang.constant.ClassDesc;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;

/**
 * Fills the heap but for some kilobytes, works for a step, recovers, and works for another. It does that a given number
 * of times, and then uses parts of the JDK that the agent uses too.
 */
public final class Blip {
    private static Object[] held;

    private Blip() {}

    private static void fill(int spareKilobytes) {
        try {
            while (true) held = new Object[] {held, new byte[1000]};
        } catch (OutOfMemoryError full) {
            for (int i = 0; i < spareKilobytes; i++) held = (Object[]) held[0];
        }
    }

    public static void main(String[] arguments) throws Exception {
        Thread.setDefaultUncaughtExceptionHandler(new Thread.UncaughtExceptionHandler() {
            @Override
            public void uncaughtException(Thread thread, Throwable error) {
                Runtime.getRuntime().halt(9);
            }
        });
        System.out.println("ready");
        Work.once();
        for (String spareKilobytes : arguments) {
            fill(Integer.parseInt(spareKilobytes));
            Work.untilNextStep();
            held = null;
            System.gc();
            Work.untilNextStep();
        }
        List.of(1, 2).stream().collect(Collectors.groupingBy(number -> number % 2));
        Files.readAllLines(Path.of("/proc/self/status"));
        ClassFile.of().build(ClassDesc.of("Empty"), builder -> {});
        new ProcessBuilder("true").start().waitFor();
        System.out.println("done");
    }
}
