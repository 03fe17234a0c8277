package lanner.agent.questions;

import java.util.HashSet;
import java.util.List;
import java.util.Set;
import jdk.internal.access.SharedSecrets;
import jdk.vm.ci.hotspot.HotSpotResolvedJavaMethod;
import jdk.vm.ci.meta.JavaField;
import jdk.vm.ci.meta.ResolvedJavaField;
import jdk.vm.ci.meta.ResolvedJavaType;
import lanner.agent.state.AgentState;
import lanner.agent.vm.Vm;

/**
 * Finds the final fields that their class writes outside its initializers, as a class file from before Java 9 may.
 * JVMCI does not show the VM's own note of that, which also misses a write that names the field through a subclass.
 */
final class RewrittenFinals extends ClassValue<RewrittenFinals.Scan> {
    private static final int FIRST_STRICT_VERSION = 53;
    private static final int MAJOR_VERSION_MASK = 0xffff;
    private static final RewrittenFinals SCANS = new RewrittenFinals();

    static {
        AgentState.export(Object.class.getModule(), "jdk.internal.access");
    }

    /** It holds only names, so it keeps no class from unloading. */
    static final class Scan {
        final int redefinitions;
        final Set<String> names = new HashSet<>();

        Scan(int redefinitions) {
            this.redefinitions = redefinitions;
        }
    }

    private RewrittenFinals() {}

    /** Returns false if the bytecode of the field's class has to be read, and the class is not linked yet. */
    static boolean isKnown(ResolvedJavaField field) {
        return field.getDeclaringClass().isLinked() || !needsScan(field);
    }

    /** Returns true if the field is rewritten, and also if that is not known. */
    static boolean includes(ResolvedJavaField field) {
        if (!needsScan(field)) return false;
        if (!field.getDeclaringClass().isLinked()) return true;
        Class<?> holder = Vm.mirror(field.getDeclaringClass());
        if (SCANS.get(holder).redefinitions != Vm.redefinitions(holder)) SCANS.remove(holder);
        return SCANS.get(holder).names.contains(field.getName());
    }

    private static boolean needsScan(ResolvedJavaField field) {
        if (!field.isFinal()) return false;
        Class<?> holder = Vm.mirror(field.getDeclaringClass());
        if (!field.isStatic() && !hasFixedInstanceFinals(holder)) return false;
        int version = SharedSecrets.getJavaLangAccess().classFileVersion(holder) & MAJOR_VERSION_MASK;
        return version < FIRST_STRICT_VERSION;
    }

    /** Reflection may write the final instance fields of any other class, so no code relies on those. */
    private static boolean hasFixedInstanceFinals(Class<?> holder) {
        return holder.isHidden() || holder.getSuperclass() == Record.class;
    }

    @Override
    protected Scan computeValue(Class<?> holder) {
        Scan scan = new Scan(Vm.redefinitions(holder));
        List<HotSpotResolvedJavaMethod> methods = Vm.declaredMethods(holder);
        for (HotSpotResolvedJavaMethod method : methods) addWrites(method, Bytecode.PUTSTATIC, scan.names);
        if (hasFixedInstanceFinals(holder)) {
            if (Vm.type(holder).getClassInitializer() instanceof HotSpotResolvedJavaMethod initializer) {
                methods.add(initializer);
            }
            for (HotSpotResolvedJavaMethod method : methods) {
                if (!method.isConstructor()) addWrites(method, Bytecode.PUTFIELD, scan.names);
            }
        }
        return scan;
    }

    /** A field that is not resolved yet may turn out to be the class's own. */
    private static void addWrites(HotSpotResolvedJavaMethod method, int opcode, Set<String> names) {
        byte[] code = method.getCode();
        if (code == null) return;
        ResolvedJavaType holder = method.getDeclaringClass();
        for (int bci = 0; bci < code.length; bci = Bytecode.next(code, bci)) {
            if (Bytecode.u1(code, bci) != opcode) continue;
            JavaField written = method.getConstantPool().lookupField(Bytecode.u2(code, bci + 1), method, opcode);
            boolean isForeign = written instanceof ResolvedJavaField && !written.getDeclaringClass().equals(holder);
            if (!isForeign) names.add(written.getName());
        }
    }
}
