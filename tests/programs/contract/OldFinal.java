import static java.lang.constant.ConstantDescs.CD_Object;
import static java.lang.constant.ConstantDescs.CD_int;
import static java.lang.constant.ConstantDescs.CD_void;
import static java.lang.constant.ConstantDescs.MTD_void;

import java.lang.classfile.ClassBuilder;
import java.lang.classfile.ClassFile;
import java.lang.classfile.CodeBuilder;
import java.lang.constant.ClassDesc;
import java.lang.constant.MethodTypeDesc;
import java.lang.invoke.MethodHandles;
import java.util.function.Consumer;
import java.util.function.IntConsumer;
import java.util.function.IntSupplier;

/**
 * A Java 8 class file may write its own final fields from any method. Each class here has a final {@code value} that
 * starts as 1, which {@code getAsInt} reads. With {@code -Dconstant=true}, {@code Plain} never writes it again.
 */
final class OldFinal {
    private static final int JAVA_8 = 52;
    private static final ClassDesc PLAIN = ClassDesc.of("Plain"), HIDDEN = ClassDesc.of("Hidden");
    private static final ClassDesc PARENT = ClassDesc.of("Parent"), CHILD = ClassDesc.of("Child");
    private static final MethodHandles.Lookup LOOKUP = MethodHandles.lookup();

    private static final IntSupplier PLAIN_OBJECT = withStatic(PLAIN, Boolean.getBoolean("constant") ? null : PLAIN);
    private static final IntSupplier PARENT_OBJECT = withStatic(PARENT, CHILD);
    private static final IntSupplier HIDDEN_OBJECT = withInstanceField();

    static int plain() {
        return PLAIN_OBJECT.getAsInt();
    }

    /** The write names the field through a subclass. */
    static int inherited() {
        return PARENT_OBJECT.getAsInt();
    }

    /** The final fields of a hidden class's instances are trusted too. */
    static int hidden() {
        return HIDDEN_OBJECT.getAsInt();
    }

    /** Its initializer runs the warm-up, so the reader is compiled while the field is still zero. */
    private static final class Late {
        static final int VALUE;

        static {
            Warmup.run(round -> initializing());
            VALUE = 2;
        }
    }

    static int initializing() {
        return Late.VALUE;
    }

    private static IntSupplier withStatic(ClassDesc self, ClassDesc writtenThrough) {
        byte[] bytes = build(self, type -> type
                .withField("value", CD_int, ClassFile.ACC_STATIC | ClassFile.ACC_FINAL)
                .withMethodBody("<clinit>", MTD_void, ClassFile.ACC_STATIC,
                        code -> code.iconst_1().putstatic(self, "value", CD_int).return_()),
                code -> {},
                code -> code.getstatic(self, "value", CD_int),
                code -> {
                    if (writtenThrough != null) code.iload(1).putstatic(writtenThrough, "value", CD_int);
                });
        try {
            return (IntSupplier) LOOKUP.defineClass(bytes).getConstructor().newInstance();
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    private static IntSupplier withInstanceField() {
        byte[] bytes = build(HIDDEN, type -> type.withField("value", CD_int, ClassFile.ACC_FINAL),
                code -> code.aload(0).iconst_1().putfield(HIDDEN, "value", CD_int),
                code -> code.aload(0).getfield(HIDDEN, "value", CD_int),
                code -> code.aload(0).iload(1).putfield(HIDDEN, "value", CD_int));
        try {
            return (IntSupplier) LOOKUP.defineHiddenClass(bytes, true).lookupClass().getConstructor().newInstance();
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    private static byte[] build(ClassDesc self, Consumer<ClassBuilder> members, Consumer<CodeBuilder> construct,
            Consumer<CodeBuilder> read, Consumer<CodeBuilder> write) {
        return ClassFile.of().build(self, type -> {
            type.withVersion(JAVA_8, 0).withFlags(ClassFile.ACC_PUBLIC).withInterfaceSymbols(
                    ClassDesc.of(IntSupplier.class.getName()), ClassDesc.of(IntConsumer.class.getName()));
            members.accept(type);
            type.withMethodBody("<init>", MTD_void, ClassFile.ACC_PUBLIC, code -> {
                construct.accept(code.aload(0).invokespecial(CD_Object, "<init>", MTD_void));
                code.return_();
            });
            type.withMethodBody("getAsInt", MethodTypeDesc.of(CD_int), ClassFile.ACC_PUBLIC, code -> {
                read.accept(code);
                code.ireturn();
            });
            type.withMethodBody("accept", MethodTypeDesc.of(CD_void, CD_int), ClassFile.ACC_PUBLIC, code -> {
                write.accept(code);
                code.return_();
            });
        });
    }

    private static int read(String name) {
        return switch (name) {
            case "plain" -> plain();
            case "inherited" -> inherited();
            case "hidden" -> hidden();
            case "initializing" -> initializing();
            default -> throw new IllegalArgumentException(name);
        };
    }

    public static void main(String[] args) throws IllegalAccessException {
        Warmup.run(round -> {
            for (String name : args) read(name);
        });
        LOOKUP.defineClass(ClassFile.of().build(CHILD, type -> type.withSuperclass(PARENT)));
        for (IntSupplier object : new IntSupplier[] {PLAIN_OBJECT, PARENT_OBJECT, HIDDEN_OBJECT}) {
            ((IntConsumer) object).accept(2);
        }
        for (String name : args) System.out.println(name + ": " + read(name));
    }
}
