import static java.lang.constant.ConstantDescs.CD_int;

import java.lang.classfile.ClassFile;
import java.lang.classfile.CodeBuilder;
import java.lang.classfile.Label;
import java.lang.classfile.instruction.SwitchCase;
import java.lang.constant.ClassDesc;
import java.lang.constant.ConstantDescs;
import java.lang.constant.MethodTypeDesc;
import java.lang.invoke.MethodHandles;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.IntUnaryOperator;
import javax.management.JMException;
import javax.management.MBeanServer;
import javax.management.ObjectName;

/** Generates {@code Giant.applyAsInt} in the named shape, and runs it before and after its compilation. */
public final class Giants {
    /** These take 65,535 bytes, the most that a method can have. */
    private static final int MOST_STATEMENTS = 6553;
    private static final int BRANCHES = 5000;
    private static final int BLOCK = 1000;
    private static final int CASES = 10_000;
    private static final int INPUT = 1;
    private static final int SUM = 2;

    private Giants() {}

    public static void main(String[] arguments) throws Exception {
        Consumer<CodeBuilder> shape = switch (arguments[0]) {
            case "straight" -> code -> straight(code, MOST_STATEMENTS);
            case "long" -> code -> straight(code, 1000);
            case "nested" -> Giants::nested;
            case "switch" -> Giants::cases;
            default -> throw new IllegalArgumentException(arguments[0]);
        };
        IntUnaryOperator giant = define(shape);
        run(giant);
        awaitCompiler();
        run(giant);
    }

    private static void run(IntUnaryOperator giant) {
        long digest = 0;
        for (int input = -1; input <= CASES; input++) digest = 31 * digest + giant.applyAsInt(input);
        System.out.println(digest);
    }

    /** Even with {@code -Xbatch}, HotSpot waits only a few seconds for a JVMCI compiler. */
    private static void awaitCompiler() throws JMException, InterruptedException {
        MBeanServer server = ManagementFactory.getPlatformMBeanServer();
        ObjectName commands = new ObjectName("com.sun.management:type=DiagnosticCommand");
        while (server.invoke(commands, "compilerQueue", null, null).toString().contains("Giant::")) Thread.sleep(100);
    }

    private static IntUnaryOperator define(Consumer<CodeBuilder> shape) throws ReflectiveOperationException {
        byte[] bytes = ClassFile.of().build(ClassDesc.of("Giant"), type -> type
                .withInterfaceSymbols(ClassDesc.of(IntUnaryOperator.class.getName()))
                .withMethodBody("<init>", ConstantDescs.MTD_void, ClassFile.ACC_PUBLIC, code -> code
                        .aload(0).invokespecial(ConstantDescs.CD_Object, "<init>", ConstantDescs.MTD_void).return_())
                .withMethodBody("applyAsInt", MethodTypeDesc.of(CD_int, CD_int), ClassFile.ACC_PUBLIC, shape));
        return (IntUnaryOperator) MethodHandles.lookup().defineClass(bytes).getConstructor().newInstance();
    }

    /** Arithmetic that does not fold. */
    private static void straight(CodeBuilder code, int statements) {
        code.iload(INPUT).istore(SUM);
        for (int i = 0; i < statements; i++) {
            code.iload(SUM).sipush(2 * i + 301).imul().iload(SUM).iconst_3().iushr().iadd().istore(SUM);
        }
        code.nop().iload(SUM).ireturn();
    }

    /** {@code if (input != 0) { if (input != 1) { ... sum += 2; } sum += 1; }} */
    private static void nested(CodeBuilder code) {
        // A branch reaches only 32 kB, so the ends come in blocks, which are chained from the innermost outwards.
        code.iconst_0().istore(SUM);
        Label outer = code.newLabel();
        Label next = code.newLabel();
        code.goto_(next).labelBinding(outer).iload(SUM).ireturn();
        for (int first = 0; first < BRANCHES; first += BLOCK) {
            code.labelBinding(next);
            List<Label> ends = new ArrayList<>();
            for (int i = first; i < first + BLOCK; i++) {
                ends.add(code.newLabel());
                code.iload(INPUT).sipush(i).if_icmpeq(ends.getLast());
            }
            next = code.newLabel();
            if (first + BLOCK < BRANCHES) code.goto_(next);
            Label inner = code.newBoundLabel();
            for (int i = BLOCK - 1; i >= 0; i--) code.iinc(SUM, 1 + i % 100).labelBinding(ends.get(i));
            code.goto_(outer);
            outer = inner;
        }
    }

    /** The table takes 40 kB, which leaves two and a half bytes for each case: they share their code in pairs. */
    private static void cases(CodeBuilder code) {
        List<Label> bodies = new ArrayList<>();
        for (int i = 0; i < CASES / 2; i++) bodies.add(code.newLabel());
        List<SwitchCase> cases = new ArrayList<>();
        for (int i = 0; i < CASES; i++) cases.add(SwitchCase.of(i, bodies.get(i * 7 % bodies.size())));
        Label otherwise = code.newLabel();
        code.iload(INPUT).iload(INPUT).tableswitch(0, CASES - 1, otherwise, cases);
        for (int i = 0; i < bodies.size(); i++) code.labelBinding(bodies.get(i)).sipush(3 * i + 200).ixor().ireturn();
        code.labelBinding(otherwise).ireturn();
    }
}
