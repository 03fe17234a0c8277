import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** One benchmark: a source file in its group's folder. */
record Program(String group, String name, Path source) {
    static final String APPLICATIONS = "applications";
    private static final List<Path> FOLDERS = Stream.of("workloads/loops", "workloads/objects", APPLICATIONS, "intrinsics")
            .map(it -> Path.of("benchmarks", it)).toList();
    static final List<String> GROUPS = FOLDERS.stream().map(it -> it.getFileName().toString()).toList();

    /** The programs that any of the filters names, or all. */
    static List<Program> select(List<String> filters) throws IOException, Failure {
        List<Program> all = new ArrayList<>();
        for (Path folder : FOLDERS) {
            try (Stream<Path> files = Files.list(folder)) {
                files.filter(file -> file.toString().endsWith(".java")).sorted().map(Program::of).forEach(all::add);
            }
        }
        for (String filter : filters) {
            if (all.stream().noneMatch(it -> it.matches(filter))) {
                throw new Failure(2, "no group or program is called " + filter + "; --list names them");
            }
        }
        return all.stream().filter(it -> filters.isEmpty() || filters.stream().anyMatch(it::matches)).toList();
    }

    private static Program of(Path source) {
        String file = source.getFileName().toString();
        return new Program(source.getParent().getFileName().toString(), file.replace(".java", ""), source);
    }

    private boolean matches(String filter) {
        String last = String.valueOf(Path.of(filter).getFileName());
        String parent = source.getParent().getParent().getFileName().toString();
        return Stream.of(parent, group, name, name + ".java").anyMatch(last::equalsIgnoreCase);
    }
}
