package lanner.agent;

import java.lang.reflect.Executable;
import jdk.internal.misc.Unsafe;
import jdk.vm.ci.code.CodeCacheProvider;
import jdk.vm.ci.hotspot.HotSpotConstantReflectionProvider;
import jdk.vm.ci.hotspot.HotSpotJVMCIRuntime;
import jdk.vm.ci.hotspot.HotSpotObjectConstant;
import jdk.vm.ci.hotspot.HotSpotResolvedObjectType;
import jdk.vm.ci.meta.JavaConstant;
import jdk.vm.ci.meta.MetaAccessProvider;
import jdk.vm.ci.meta.ResolvedJavaMethod;
import jdk.vm.ci.meta.ResolvedJavaType;

/** JVMCI's services, and conversions between its view of things and Java's. */
final class Vm {
    static final Unsafe UNSAFE = Unsafe.getUnsafe();
    static final HotSpotJVMCIRuntime RUNTIME = HotSpotJVMCIRuntime.runtime();
    static final CodeCacheProvider CODE_CACHE = RUNTIME.getHostJVMCIBackend().getCodeCache();
    static final HotSpotConstantReflectionProvider CONSTANTS =
            (HotSpotConstantReflectionProvider) RUNTIME.getHostJVMCIBackend().getConstantReflection();

    private static final MetaAccessProvider META = RUNTIME.getHostJVMCIBackend().getMetaAccess();

    private Vm() {}

    static Class<?> mirror(ResolvedJavaType type) {
        return RUNTIME.getMirror(type);
    }

    static HotSpotResolvedObjectType type(Class<?> mirror) {
        return (HotSpotResolvedObjectType) META.lookupJavaType(mirror);
    }

    static ResolvedJavaMethod method(Executable mirror) {
        return META.lookupJavaMethod(mirror);
    }

    /** The VM's own record, which lasts as long as {@code method} does. */
    static long address(ResolvedJavaMethod method) {
        return UNSAFE.getAddress(UNSAFE.getLong(method, UNSAFE.objectFieldOffset(method.getClass(), "methodHandle")));
    }

    static long address(Class<?> mirror) {
        return UNSAFE.getLong(mirror, VmNames.get("java_lang_Class::_klass_offset"));
    }

    static HotSpotObjectConstant wrap(Object object) {
        return (HotSpotObjectConstant) CONSTANTS.forObject(object);
    }

    static Object unwrap(JavaConstant constant) {
        return constant.isNull() ? null : ((HotSpotObjectConstant) constant).asObject(Object.class);
    }
}
