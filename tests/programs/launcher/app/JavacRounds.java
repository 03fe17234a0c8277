package app;

import java.io.IOException;
import java.io.StringWriter;
import java.lang.management.ManagementFactory;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import javax.management.JMException;
import javax.management.ObjectName;
import javax.tools.ToolProvider;

/**
 * {@code JavacRounds FOLDER METHODS} compiles java.util into FOLDER/classes/1, 2, and so on, until the JVM holds
 * optimized code for that many methods.
 */
final class JavacRounds {
    private static final int MAX_ROUNDS = 20;

    public static void main(String[] args) throws IOException, JMException {
        Path sources = Path.of(args[0], "sources");
        List<Path> files = extractJavaUtil(sources);
        for (int round = 1; round <= MAX_ROUNDS; round++) {
            compile(sources, files, Path.of(args[0], "classes", Integer.toString(round)));
            if (optimizedMethods() >= Integer.parseInt(args[1])) break;
        }
    }

    private static List<Path> extractJavaUtil(Path sources) throws IOException {
        Path folder = Files.createDirectories(sources.resolve("java/util"));
        List<Path> files = new ArrayList<>();
        try (var zip = FileSystems.newFileSystem(Path.of(System.getProperty("java.home"), "lib/src.zip"));
                var entries = Files.newDirectoryStream(zip.getPath("java.base/java/util"), "*.java")) {
            for (Path entry : entries) files.add(Files.copy(entry, folder.resolve(entry.getFileName().toString())));
        }
        files.sort(null);
        return files;
    }

    private static void compile(Path sources, List<Path> files, Path classes) throws IOException {
        var javac = ToolProvider.getSystemJavaCompiler();
        var options = List.of("--patch-module", "java.base=" + sources, "-proc:none", "-g", "-d", classes.toString());
        var messages = new StringWriter();
        try (var manager = javac.getStandardFileManager(null, null, null)) {
            var units = manager.getJavaFileObjectsFromPaths(files);
            if (!javac.getTask(messages, manager, null, options, null, units).call()) {
                throw new IllegalStateException("javac failed:\n" + messages);
            }
        }
    }

    /** Each line of the code list is: id, tier, state, method, addresses. */
    private static long optimizedMethods() throws JMException {
        var commands = new ObjectName("com.sun.management:type=DiagnosticCommand");
        var list = (String) ManagementFactory.getPlatformMBeanServer().invoke(commands, "compilerCodelist", null, null);
        return list.lines()
                .map(line -> line.split(" "))
                .filter(fields -> fields.length > 3 && fields[1].equals("4"))
                .map(fields -> fields[3])
                .distinct()
                .count();
    }
}
