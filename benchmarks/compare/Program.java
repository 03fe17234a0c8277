import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** One benchmark: a source file in its group's folder. */
record Program(Group group, String name) {
    /** These have so much warm code that they need as long as a service. */
    private static final Set<String> LARGE = Set.of("ClojureLedger", "Javac", "LuceneNeighbours", "LuceneSearch");

    static List<Program> all() throws IOException {
        List<Program> programs = new ArrayList<>();
        for (Group group : Group.values()) {
            try (Stream<Path> files = Files.list(group.folder)) {
                files.map(file -> file.getFileName().toString()).filter(file -> file.endsWith(".java")).sorted()
                        .forEach(file -> programs.add(new Program(group, file.replace(".java", ""))));
            }
        }
        return programs;
    }

    /** The programs that any of the filters names, or all. */
    static List<Program> select(List<String> filters) throws IOException, Failure {
        List<Program> all = all();
        for (String filter : filters) {
            if (all.stream().noneMatch(program -> program.matches(filter))) {
                throw Failure.badInput("no group or program is called " + filter + "; --list names them");
            }
        }
        return all.stream().filter(program -> filters.isEmpty() || filters.stream().anyMatch(program::matches)).toList();
    }

    Path source() {
        return group.folder.resolve(name + ".java");
    }

    /** Only some programs have one. */
    Path port() {
        return Path.of("benchmarks/ports", name + ".c");
    }

    int usualWarmUpSeconds() {
        return LARGE.contains(name) ? Group.SERVICES.warmUpSeconds : group.warmUpSeconds;
    }

    private boolean matches(String filter) {
        String last = String.valueOf(Path.of(filter).getFileName());
        String parent = group.folder.getParent().getFileName().toString();
        return Stream.of(parent, group.toString(), name, name + ".java").anyMatch(last::equalsIgnoreCase);
    }
}
