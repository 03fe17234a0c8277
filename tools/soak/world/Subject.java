import java.io.IOException;
import java.lang.classfile.ClassFile;
import java.lang.classfile.ClassModel;
import java.lang.classfile.MethodModel;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** A method with bytecode, as the JDK's image has it. */
record Subject(Module module, ClassModel holder, MethodModel method) {
    static List<Subject> allOf(Module module) throws IOException {
        List<Subject> all = new ArrayList<>();
        try (Stream<Path> files = Files.walk(Path.of(URI.create("jrt:/" + module.getName())))) {
            for (Path file : files.filter(it -> it.toString().endsWith(".class")).sorted().distinct().toList()) {
                ClassModel holder = ClassFile.of().parse(file);
                for (MethodModel method : holder.methods()) {
                    if (method.code().isPresent()) all.add(new Subject(module, holder, method));
                }
            }
        }
        return all;
    }

    String className() {
        return holder.thisClass().asInternalName().replace('/', '.');
    }

    /** As {@code --only} takes it. */
    @Override
    public String toString() {
        return className() + "." + method.methodName().stringValue() + method.methodType().stringValue();
    }
}
