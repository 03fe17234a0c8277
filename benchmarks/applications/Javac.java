import java.io.ByteArrayOutputStream;
import java.io.OutputStream;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import javax.tools.FileObject;
import javax.tools.ForwardingJavaFileManager;
import javax.tools.JavaCompiler;
import javax.tools.JavaFileManager;
import javax.tools.JavaFileObject;
import javax.tools.SimpleJavaFileObject;
import javax.tools.StandardJavaFileManager;
import javax.tools.StandardLocation;
import javax.tools.ToolProvider;

/** javac compiles four of the workloads, from memory to memory. It finds them from the top of the repository. */
final class Javac {
    private static final List<String> WORKLOADS = List.of("AstInterpreter", "BankTransfers", "LogParser", "StreamReports");

    private static final class ClassFiles extends ForwardingJavaFileManager<StandardJavaFileManager> {
        final Map<String, ByteArrayOutputStream> byName = new TreeMap<>();

        ClassFiles(StandardJavaFileManager files) {
            super(files);
        }

        @Override
        public JavaFileObject getJavaFileForOutput(JavaFileManager.Location location, String name, JavaFileObject.Kind kind, FileObject source) {
            return new SimpleJavaFileObject(URI.create("memory:///" + name + kind.extension), kind) {
                @Override
                public OutputStream openOutputStream() {
                    return byName.computeIfAbsent(name, absent -> new ByteArrayOutputStream());
                }
            };
        }
    }

    public static void main(String[] args) throws Exception {
        List<JavaFileObject> sources = new ArrayList<>();
        for (String name : WORKLOADS) {
            String text = Files.readString(Path.of("benchmarks/workloads/objects", name + ".java"));
            sources.add(SimpleJavaFileObject.forSource(URI.create("memory:///" + name + ".java"), text));
        }
        JavaCompiler javac = ToolProvider.getSystemJavaCompiler();
        try (StandardJavaFileManager files = javac.getStandardFileManager(null, null, null)) {
            // Otherwise each compilation would search the other applications' libraries.
            files.setLocation(StandardLocation.CLASS_PATH, List.of());
            Harness.run(args, () -> {
                ClassFiles classes = new ClassFiles(files);
                if (!javac.getTask(null, classes, null, List.of("-g", "-proc:none"), null, sources).call()) {
                    throw new AssertionError("the workloads do not compile");
                }
                long sum = 0;
                for (ByteArrayOutputStream bytes : classes.byName.values()) sum = sum * 31 + Arrays.hashCode(bytes.toByteArray());
                return sum;
            });
        }
    }
}
