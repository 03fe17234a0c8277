import java.io.OutputStream;
import java.net.URI;
import java.util.List;
import javax.tools.FileObject;
import javax.tools.ForwardingJavaFileManager;
import javax.tools.JavaCompiler;
import javax.tools.JavaFileManager;
import javax.tools.JavaFileObject;
import javax.tools.SimpleJavaFileObject;
import javax.tools.ToolProvider;

/** Units of work that take some tens of milliseconds, for the benchmark of the sampler's cost. */
final class Cost {
    private static final JavaCompiler JAVAC = ToolProvider.getSystemJavaCompiler();
    private static final JavaFileManager FILES =
            new ForwardingJavaFileManager<JavaFileManager>(JAVAC.getStandardFileManager(null, null, null)) {
                @Override
                public JavaFileObject getJavaFileForOutput(
                        Location location, String name, JavaFileObject.Kind kind, FileObject sibling) {
                    return new SimpleJavaFileObject(URI.create("class:/" + name), kind) {
                        @Override
                        public OutputStream openOutputStream() {
                            return OutputStream.nullOutputStream();
                        }
                    };
                }
            };

    private Cost() {}

    private static long spinAtDepth(int depth) {
        if (depth > 0) return spinAtDepth(depth - 1) + 1;
        long value = 1;
        for (int i = 0; i < 100_000; i++) value = value * 31 + (value >>> 7);
        return value;
    }

    static String hundredFrames() {
        long sum = 0;
        for (int i = 0; i < 200; i++) sum += spinAtDepth(100);
        return Long.toString(sum);
    }

    static String javac() {
        StringBuilder source = new StringBuilder("import java.util.*; class Unit {");
        for (int i = 0; i < 40; i++) {
            source.append("Object m" + i + "(List<String> l) { return l.stream().map(s -> s.length() + 1).toList(); }");
        }
        JavaFileObject unit = SimpleJavaFileObject.forSource(URI.create("source:/Unit.java"), source + "}");
        if (!JAVAC.getTask(null, FILES, null, List.of("-proc:none"), null, List.of(unit)).call()) throw new AssertionError();
        return "";
    }
}
