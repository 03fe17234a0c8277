package lanner.agent.questions;

import jdk.vm.ci.hotspot.HotSpotConstantPool;
import jdk.vm.ci.meta.JavaType;
import jdk.vm.ci.meta.ResolvedJavaMethod;
import jdk.vm.ci.meta.ResolvedJavaType;
import lanner.agent.vm.Vm;
import lanner.agent.vm.VmNames;

/**
 * Finds the classes that a method's constant pool names.
 *
 * <p>JVMCI finds a loaded class by its name, even where resolving it has failed or would fail. Such an entry must stay
 * unresolved, so that the interpreter throws the error.
 */
final class PoolClasses {
    private static final long TAGS = VmNames.get("ConstantPool::_tags");
    private static final long FIRST_TAG = VmNames.get("Array<u1>::_data");
    private static final long RESOLVED = VmNames.get("JVM_CONSTANT_Class");
    private static final long UNRESOLVED = VmNames.get("JVM_CONSTANT_UnresolvedClass");
    private static final long FAILED = VmNames.get("JVM_CONSTANT_UnresolvedClassInError");
    private static final long DYNAMIC = VmNames.get("JVM_CONSTANT_Dynamic");

    private final HotSpotConstantPool pool;
    private final Class<?> holder;

    PoolClasses(ResolvedJavaMethod method) {
        pool = (HotSpotConstantPool) method.getConstantPool();
        holder = Vm.mirror(method.getDeclaringClass());
    }

    boolean isClass(int index) {
        int tag = tag(index);
        return tag == RESOLVED || tag == UNRESOLVED || tag == FAILED;
    }

    boolean isDynamic(int index) {
        return tag(index) == DYNAMIC;
    }

    /** Returns null unless the entry has resolved, or is sure to. */
    ResolvedJavaType at(int index) {
        int tag = tag(index);
        if (tag != RESOLVED && tag != UNRESOLVED) return null;
        if (!(pool.lookupType(index, -1) instanceof ResolvedJavaType type)) return null;
        return tag == RESOLVED || isAccessible(type) ? type : null;
    }

    /** Returns the class through which a call names its method, or null. JVMCI hides that entry, and so its tag. */
    ResolvedJavaType referencedBy(int operand, int opcode) {
        JavaType referenced = pool.lookupReferencedType(operand, opcode);
        return referenced instanceof ResolvedJavaType type && isAccessible(type) ? type : null;
    }

    private int tag(int index) {
        return tag(pool, index);
    }

    static int tag(HotSpotConstantPool pool, int index) {
        if (index < 1 || index >= pool.length()) throw new IndexOutOfBoundsException(index);
        long tags = Vm.UNSAFE.getAddress(Vm.UNSAFE.getAddress(pool.getMetadataHandle()) + TAGS);
        return Vm.UNSAFE.getByteVolatile(null, tags + FIRST_TAG + index);
    }

    /** Applies JVMS 5.4.4. JVMCI gives the class file's own modifiers, which are what counts for a nested class too. */
    private boolean isAccessible(ResolvedJavaType type) {
        ResolvedJavaType elemental = type.getElementalType();
        if (elemental.isPrimitive()) return true;
        Class<?> target = Vm.mirror(elemental);
        String itsPackage = target.getPackageName();
        boolean sharesLoader = target.getClassLoader() == holder.getClassLoader();
        if (sharesLoader && itsPackage.equals(holder.getPackageName())) return true;
        Module from = holder.getModule();
        Module to = target.getModule();
        return elemental.isPublic() && from.canRead(to) && to.isExported(itsPackage, from);
    }
}
