package fuzz.emit;

import static java.lang.classfile.ClassFile.ACC_ABSTRACT;
import static java.lang.classfile.ClassFile.ACC_FINAL;
import static java.lang.classfile.ClassFile.ACC_INTERFACE;
import static java.lang.classfile.ClassFile.ACC_PUBLIC;
import static java.lang.classfile.ClassFile.ACC_STATIC;
import static java.lang.classfile.ClassFile.ACC_SYNCHRONIZED;
import static java.lang.classfile.ClassFile.ACC_VOLATILE;
import static java.lang.constant.ConstantDescs.CD_String;
import static java.lang.constant.ConstantDescs.CD_int;
import static java.lang.constant.ConstantDescs.CD_long;
import static java.lang.constant.ConstantDescs.CD_void;
import static java.lang.constant.ConstantDescs.INIT_NAME;
import static java.lang.constant.ConstantDescs.MTD_void;

import fuzz.tree.Node;
import java.lang.classfile.ClassBuilder;
import java.lang.classfile.ClassFile;
import java.lang.classfile.ClassHierarchyResolver;
import java.lang.constant.ClassDesc;
import java.lang.constant.MethodTypeDesc;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;

/** Turns a program into class files. Each program has classes of its own, so that it loads them late on its own. */
public final class Classes {
    static final MethodTypeDesc VIRTUAL = MethodTypeDesc.of(CD_int, CD_int);

    private static final Map<String, String> SUPERCLASSES = Map.of(
            "Main", "Subject", "Shape", "Object", "Base", "Box", "Left", "Base", "Right", "Base", "Late", "Object");
    private static final ClassHierarchyResolver LIBRARY =
            ClassHierarchyResolver.ofClassLoading(Classes.class.getClassLoader())
                    .cached(ConcurrentHashMap::new);

    private Classes() {}

    /** By binary name. An ill-formed program throws, or gives classes that do not verify. */
    public static Map<String, byte[]> of(Node program, String packageName, boolean isMetered) {
        var unit = new Unit(Races.expand(program), packageName, isMetered);
        var parents = new HashMap<ClassDesc, ClassDesc>();
        SUPERCLASSES.forEach((name, parent) -> parents.put(unit.type(name), unit.type(parent)));
        parents.remove(unit.type("Shape"));
        var hierarchy = ClassHierarchyResolver.of(Set.of(unit.type("Shape")), parents).orElse(LIBRARY);
        var files = ClassFile.of(ClassFile.ClassHierarchyResolverOption.of(hierarchy));

        String text = program.toString();
        var names = new ArrayList<>(List.of("Main"));
        if (List.of("Shape", "Base", "Left", "Right").stream().anyMatch(text::contains)) {
            names.addAll(List.of("Shape", "Base", "Left", "Right"));
        }
        if (text.contains("Late")) {
            names.add("Late");
        }
        var classes = new TreeMap<String, byte[]>();
        for (String name : names) {
            classes.put(packageName + "." + name, files.build(unit.type(name), it -> define(unit, name, it)));
        }
        return classes;
    }

    private static void define(Unit unit, String name, ClassBuilder type) {
        ClassDesc parent = unit.type(SUPERCLASSES.get(name));
        type.withFlags(ACC_PUBLIC).withSuperclass(parent);
        var methods = new ArrayList<>(unit.methods());
        switch (name) {
            case "Shape" -> type.withFlags(ACC_PUBLIC | ACC_INTERFACE | ACC_ABSTRACT)
                    .withMethod("apply", VIRTUAL, ACC_PUBLIC | ACC_ABSTRACT, _ -> {});
            case "Late" -> type.withField("i", CD_int, ACC_STATIC);
            case "Main" -> {
                defineMain(unit, type);
                methods.addAll(Bridge.methods(unit));
            }
            default -> {
                type.withInterfaceSymbols(unit.type("Shape"));
                type.withMethodBody(INIT_NAME, MTD_void, ACC_PUBLIC,
                        code -> code.aload(0).invokespecial(parent, INIT_NAME, MTD_void).return_());
                // Through this, a caller does not make the verifier load the class.
                ClassDesc self = unit.type(name);
                type.withMethodBody("make", MethodTypeDesc.of(unit.type("Base")), ACC_STATIC,
                        code -> code.new_(self).dup().invokespecial(self, INIT_NAME, MTD_void).areturn());
            }
        }
        methods.stream().filter(it -> Unit.owner(it.word(0)).equals(name)).forEach(it -> defineMethod(unit, it, type));
    }

    private static void defineMain(Unit unit, ClassBuilder type) {
        for (String field : Unit.STATICS) {
            type.withField(field, unit.fieldType(field), ACC_STATIC | (field.startsWith("v") ? ACC_VOLATILE : 0));
        }
        for (Node table : unit.tables()) {
            type.withField(table.word(0), unit.fieldType(table.word(0)), ACC_STATIC | ACC_FINAL);
        }
        Node plan = unit.program().kid(0);
        type.withMethodBody(INIT_NAME, MTD_void, ACC_PUBLIC, code -> code.aload(0)
                .loadConstant(Long.parseLong(plan.word(0)))
                .loadConstant(Integer.parseInt(plan.word(1)))
                .loadConstant(plan.word(2))
                .invokespecial(unit.type("Subject"), INIT_NAME, MethodTypeDesc.of(CD_void, CD_long, CD_int, CD_String))
                .return_());
    }

    private static void defineMethod(Unit unit, Node method, ClassBuilder type) {
        String name = Unit.member(method.word(0));
        boolean isVirtual = List.of("apply", "call", "digestStatics").contains(name);
        int flags = (isVirtual ? ACC_PUBLIC : ACC_STATIC) | (method.is("locked-method") ? ACC_SYNCHRONIZED : 0);
        type.withMethodBody(name, unit.signature(method), flags, code -> {
            var frame = new Frame(unit, code, unit.type(method.word(1)));
            if (isVirtual) {
                frame.declare("this", unit.type(Unit.owner(method.word(0))));
            }
            method.kid(2).kids().forEach(it -> frame.declare(it.word(0), unit.type(it.head())));
            frame.meter();
            frame.statements.emit(method.kid(3));
            if (method.word(1).equals("void")) {
                code.return_();
            }
        });
    }
}
