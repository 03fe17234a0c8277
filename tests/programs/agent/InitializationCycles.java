import java.io.IOException;
import java.lang.classfile.ClassFile;
import java.lang.classfile.ClassModel;
import java.lang.classfile.CodeElement;
import java.lang.classfile.FieldModel;
import java.lang.classfile.MethodModel;
import java.lang.classfile.Opcode;
import java.lang.classfile.constantpool.ClassEntry;
import java.lang.classfile.instruction.FieldInstruction;
import java.lang.classfile.instruction.InvokeInstruction;
import java.lang.classfile.instruction.NewObjectInstruction;
import java.lang.reflect.AccessFlag;
import java.net.URI;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/**
 * {@code InitializationCycles JAR} prints each class of JVMCI or the jar whose initialization may need another class
 * that needs it in turn. Two threads that enter such a cycle at different classes deadlock (JVMS 5.5).
 */
final class InitializationCycles {
    private final Map<String, ClassModel> classes = new TreeMap<>();
    private final Map<String, Set<String>> supertypes = new HashMap<>();

    public static void main(String[] args) throws IOException {
        InitializationCycles analysis = new InitializationCycles();
        analysis.read(Path.of(URI.create("jrt:/jdk.internal.vm.ci")));
        try (var jar = FileSystems.newFileSystem(Path.of(args[0]))) {
            analysis.read(jar.getPath("/"));
        }
        analysis.printCycles();
    }

    private void read(Path root) throws IOException {
        try (var files = Files.walk(root)) {
            for (Path file : files.filter(path -> path.toString().endsWith(".class")).toList()) {
                ClassModel model = ClassFile.of().parse(file);
                classes.put(model.thisClass().asInternalName(), model);
            }
        }
    }

    private void printCycles() {
        Map<String, Set<String>> needs = new HashMap<>();
        for (String name : classes.keySet()) needs.put(name, directNeeds(name));
        for (String name : classes.keySet()) {
            Set<String> reached = new HashSet<>();
            Deque<String> worklist = new ArrayDeque<>(needs.get(name));
            while (!worklist.isEmpty()) {
                String next = worklist.pop();
                if (reached.add(next)) worklist.addAll(needs.get(next));
            }
            if (reached.contains(name)) System.out.println(name);
        }
    }

    /** Returns the other classes that a thread may initialize, or wait for, while it initializes this one. */
    private Set<String> directNeeds(String name) {
        ClassModel model = classes.get(name);
        Set<String> needs = new HashSet<>();
        if (!model.flags().has(AccessFlag.INTERFACE)) {
            for (String supertype : supertypesOf(name)) {
                if (isInitializedWithSubclass(classes.get(supertype))) needs.add(supertype);
            }
        }
        for (MethodModel method : model.methods()) {
            if (method.methodName().equalsString("<clinit>")) scan(method, new HashSet<>(), needs);
        }
        needs.retainAll(classes.keySet());
        needs.remove(name);
        return needs;
    }

    private static boolean isInitializedWithSubclass(ClassModel type) {
        if (!type.flags().has(AccessFlag.INTERFACE)) return true;
        return type.methods().stream()
                .anyMatch(method -> method.code().isPresent() && !method.flags().has(AccessFlag.STATIC));
    }

    private void scan(MethodModel method, Set<MethodModel> scanned, Set<String> needs) {
        if (!scanned.add(method) || method.code().isEmpty()) return;
        for (CodeElement element : method.code().get()) {
            if (element instanceof NewObjectInstruction allocation) {
                needs.add(allocation.className().asInternalName());
            } else if (element instanceof FieldInstruction access) {
                boolean isStatic = access.opcode() == Opcode.GETSTATIC || access.opcode() == Opcode.PUTSTATIC;
                if (isStatic) needs.add(holderOf(access));
            } else if (element instanceof InvokeInstruction call && !isFinishedStartup(call)) {
                for (MethodModel target : targetsOf(call)) {
                    ClassModel holder = target.parent().get();
                    if (call.opcode() == Opcode.INVOKESTATIC) needs.add(holder.thisClass().asInternalName());
                    scan(target, scanned, needs);
                }
            }
        }
    }

    /** One thread makes JVMCI's runtime before any compilation, and from then on this call only returns it. */
    private static boolean isFinishedStartup(InvokeInstruction call) {
        return call.owner().asInternalName().endsWith("/HotSpotJVMCIRuntime") && call.name().equalsString("runtime");
    }

    private String holderOf(FieldInstruction access) {
        String owner = access.owner().asInternalName();
        for (String type : supertypesOf(owner)) {
            for (FieldModel field : classes.get(type).fields()) {
                if (field.fieldName().equals(access.name())) return type;
            }
        }
        return owner;
    }

    private List<MethodModel> targetsOf(InvokeInstruction call) {
        String owner = call.owner().asInternalName();
        boolean isVirtual = call.opcode() == Opcode.INVOKEVIRTUAL || call.opcode() == Opcode.INVOKEINTERFACE;
        List<MethodModel> targets = new ArrayList<>();
        for (String receiver : classes.keySet()) {
            boolean mayReceive = isVirtual ? supertypesOf(receiver).contains(owner) : receiver.equals(owner);
            MethodModel target = mayReceive ? resolve(receiver, call) : null;
            if (target != null) targets.add(target);
        }
        return targets;
    }

    private MethodModel resolve(String receiver, InvokeInstruction call) {
        for (String type : supertypesOf(receiver)) {
            for (MethodModel method : classes.get(type).methods()) {
                boolean isSame = method.methodName().equals(call.name()) && method.methodType().equals(call.type());
                if (isSame && method.code().isPresent()) return method;
            }
        }
        return null;
    }

    /** The type itself comes first. Types outside JVMCI and the jar are left out. */
    private Set<String> supertypesOf(String name) {
        if (supertypes.containsKey(name)) return supertypes.get(name);
        Set<String> all = new LinkedHashSet<>();
        ClassModel model = classes.get(name);
        if (model != null) {
            all.add(name);
            model.superclass().ifPresent(superclass -> all.addAll(supertypesOf(superclass.asInternalName())));
            for (ClassEntry each : model.interfaces()) all.addAll(supertypesOf(each.asInternalName()));
        }
        supertypes.put(name, all);
        return all;
    }
}
