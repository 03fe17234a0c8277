import java.io.IOException;
import java.io.RandomAccessFile;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.MethodHandle;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** After a step, closes the pipes that it did not open and gives their numbers to files. After another, checks those. */
public final class CloseFds {
    private static final int DESCRIPTORS = 400;

    private CloseFds() {}

    @SuppressWarnings("restricted")
    private static int closePipes() throws Throwable {
        Linker linker = Linker.nativeLinker();
        MethodHandle close = linker.downcallHandle(linker.defaultLookup().findOrThrow("close"),
                FunctionDescriptor.of(ValueLayout.JAVA_INT, ValueLayout.JAVA_INT));
        int closed = 0;
        for (int descriptor = 3; descriptor < DESCRIPTORS; descriptor++) {
            Path link = Path.of("/proc/self/fd/" + descriptor);
            try {
                if (!Files.readSymbolicLink(link).toString().startsWith("pipe:")) continue;
            } catch (IOException notOpen) {
                continue;
            }
            if ((int) close.invokeExact(descriptor) == 0) closed++;
        }
        return closed;
    }

    public static void main(String[] arguments) throws Throwable {
        System.out.println("ready");
        Work.untilNextStep();
        if (closePipes() == 0) throw new AssertionError("there was no pipe");
        List<RandomAccessFile> files = new ArrayList<>();
        for (int i = 0; i < DESCRIPTORS; i++) files.add(new RandomAccessFile(arguments[0] + "/" + i, "rw"));
        System.out.println("closed");
        Work.untilNextStep();
        for (RandomAccessFile file : files) {
            file.write(1);
            if (file.length() != 1) throw new AssertionError("another writer has used this file");
        }
        System.out.println("done");
    }
}
