import java.io.IOException;
import java.io.InputStream;
import java.lang.classfile.ClassFile;
import java.lang.classfile.ClassTransform;
import java.lang.classfile.instruction.ConstantInstruction;
import java.lang.instrument.ClassDefinition;
import java.lang.instrument.Instrumentation;

/** A Java agent and its application. It redefines a compiled class, an inlined one, and one that is running. */
public final class Redefiner {
    static Instrumentation instrumentation;

    static final class Compiled {
        static int value(int x) {
            return x + 100 + Inlined.value(x);
        }
    }

    static final class Inlined {
        static int value(int x) {
            return x * 100;
        }
    }

    private Redefiner() {}

    public static void premain(String options, Instrumentation given) {
        instrumentation = given;
    }

    /** Replaces the constant 100. */
    static void redefine(Class<?> type, int constant) throws Exception {
        ClassTransform change = ClassTransform.transformingMethodBodies((code, element) -> {
            if (element instanceof ConstantInstruction it && it.constantValue().equals(100)) code.loadConstant(constant);
            else code.with(element);
        });
        byte[] bytes = ClassFile.of().transformClass(ClassFile.of().parse(read(type)), change);
        instrumentation.redefineClasses(new ClassDefinition(type, bytes));
    }

    static byte[] read(Class<?> type) throws IOException {
        try (InputStream in = ClassLoader.getSystemResourceAsStream(type.getName() + ".class")) {
            return in.readAllBytes();
        }
    }

    static void opaqueRedefine(boolean really) throws Exception {
        if (really) redefine(Inlined.class, 7);
    }

    static int running(int x, boolean redefines) throws Exception {
        int before = Inlined.value(x);
        opaqueRedefine(redefines);
        return before - Inlined.value(x);
    }

    static void report() throws Exception {
        long sum = 0;
        for (int i = 0; i < Workout.CALLS; i++) sum += Compiled.value(i) + running(i, false);
        System.out.println(sum);
    }

    public static void main(String[] args) throws Exception {
        report();
        redefine(Compiled.class, 5);
        report();
        redefine(Inlined.class, 6);
        report();
        System.out.println(running(1000, true));
        report();
    }
}
