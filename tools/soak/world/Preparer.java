import java.lang.classfile.CodeElement;
import java.lang.classfile.Instruction;
import java.lang.classfile.Opcode;
import java.lang.classfile.constantpool.ClassEntry;
import java.lang.classfile.constantpool.PoolEntry;
import java.lang.classfile.constantpool.StringEntry;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import jdk.vm.ci.meta.ConstantPool;
import jdk.vm.ci.meta.MetaAccessProvider;
import jdk.vm.ci.meta.ResolvedJavaMethod;
import jdk.vm.ci.meta.ResolvedJavaType;
import jdk.vm.ci.runtime.JVMCI;

/** Resolves what running a method would have resolved, since Lanner compiles anything unresolved as a trap. */
final class Preparer {
    private final MetaAccessProvider meta = JVMCI.getRuntime().getHostJVMCIBackend().getMetaAccess();
    private final Set<ResolvedJavaType> resolved = new HashSet<>();
    private final boolean initializes;

    Preparer(boolean initializes) {
        this.initializes = initializes;
    }

    /** Returns null if the loaded class lacks the method: a class archive has its own method handle holders. */
    synchronized ResolvedJavaMethod prepare(Subject subject) throws ClassNotFoundException {
        ClassLoader loader = subject.module().getClassLoader();
        ResolvedJavaType type = meta.lookupJavaType(Class.forName(subject.className(), false, loader));
        type.link();
        ResolvedJavaMethod method = find(type, subject);
        if (method == null) return null;
        // Such a holder's pool differs from the image's as well.
        if (method.getConstantPool().length() != subject.holder().constantPool().size()) return method;
        if (resolved.add(type)) resolvePool(method.getConstantPool(), subject);
        linkCalls(method, subject);
        return method;
    }

    private static ResolvedJavaMethod find(ResolvedJavaType type, Subject subject) {
        if (subject.method().methodName().equalsString("<clinit>")) return type.getClassInitializer();
        List<ResolvedJavaMethod> all = new ArrayList<>(List.of(type.getDeclaredMethods()));
        all.addAll(List.of(type.getDeclaredConstructors()));
        for (ResolvedJavaMethod each : all) {
            if (subject.method().methodName().equalsString(each.getName())
                    && subject.method().methodType().equalsString(each.getSignature().toMethodDescriptor())) {
                return each;
            }
        }
        return null;
    }

    private void resolvePool(ConstantPool pool, Subject subject) {
        for (PoolEntry entry : subject.holder().constantPool()) {
            if (entry instanceof ClassEntry) resolve(pool, entry.index(), Opcode.LDC_W);
            if (entry instanceof StringEntry) pool.lookupConstant(entry.index(), true);
        }
    }

    /** The operands come from JVMCI's copy of the bytecode, where they index the VM's own tables. */
    private void linkCalls(ResolvedJavaMethod method, Subject subject) {
        ByteBuffer code = ByteBuffer.wrap(method.getCode());
        ConstantPool pool = method.getConstantPool();
        int bci = 0;
        for (CodeElement element : subject.method().code().orElseThrow()) {
            if (!(element instanceof Instruction instruction)) continue;
            Opcode opcode = instruction.opcode();
            // This links the calls of method and variable handles.
            if (opcode == Opcode.INVOKEVIRTUAL) resolve(pool, code.getChar(bci + 1), opcode);
            // A bootstrap method may run any initializer.
            if (opcode == Opcode.INVOKEDYNAMIC && initializes) resolve(pool, code.getInt(bci + 1), opcode);
            bci += instruction.sizeInBytes();
        }
    }

    private void resolve(ConstantPool pool, int operand, Opcode opcode) {
        try {
            pool.loadReferencedType(operand, opcode.bytecode(), initializes);
        } catch (Error unresolvable) {
            // It stays a trap. An initializer that is run out of its order can throw any error.
        }
    }
}
