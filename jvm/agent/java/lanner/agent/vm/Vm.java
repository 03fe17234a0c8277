package lanner.agent.vm;

import java.lang.reflect.Executable;
import java.util.ArrayList;
import java.util.List;
import jdk.internal.misc.Unsafe;
import jdk.vm.ci.code.CodeCacheProvider;
import jdk.vm.ci.hotspot.HotSpotConstantReflectionProvider;
import jdk.vm.ci.hotspot.HotSpotJVMCIRuntime;
import jdk.vm.ci.hotspot.HotSpotMemoryAccessProvider;
import jdk.vm.ci.hotspot.HotSpotMetaspaceConstant;
import jdk.vm.ci.hotspot.HotSpotObjectConstant;
import jdk.vm.ci.hotspot.HotSpotResolvedJavaMethod;
import jdk.vm.ci.hotspot.HotSpotResolvedObjectType;
import jdk.vm.ci.meta.JavaConstant;
import jdk.vm.ci.meta.MetaAccessProvider;
import jdk.vm.ci.meta.ResolvedJavaMethod;
import jdk.vm.ci.meta.ResolvedJavaType;
import jdk.vm.ci.meta.Value;
import jdk.vm.ci.meta.ValueKind;
import lanner.agent.state.Starter;

/** JVMCI's services, and conversions between its view of things and Java's. */
public final class Vm {
    /** HotSpot's compilation level for the code of C2 and of Lanner. */
    public static final int TOP_TIER = 4;

    public static final Unsafe UNSAFE = Unsafe.getUnsafe();
    public static final HotSpotJVMCIRuntime RUNTIME = HotSpotJVMCIRuntime.runtime();
    public static final CodeCacheProvider CODE_CACHE = RUNTIME.getHostJVMCIBackend().getCodeCache();
    public static final HotSpotConstantReflectionProvider CONSTANTS =
            (HotSpotConstantReflectionProvider) RUNTIME.getHostJVMCIBackend().getConstantReflection();

    private static final MetaAccessProvider META = RUNTIME.getHostJVMCIBackend().getMetaAccess();
    private static final long KLASS = UNSAFE.getInt(Starter.vmAddress("java_lang_Class::_klass_offset"));
    private static final long REDEFINITIONS = UNSAFE.objectFieldOffset(Class.class, "classRedefinedCount");
    private static final long METHOD_HANDLE =
            UNSAFE.objectFieldOffset(type(Object.class).getDeclaredConstructors(false)[0].getClass(), "methodHandle");
    private static final long[] OBSERVER_FLAGS = {
        Starter.vmAddress("JvmtiExport::_can_access_local_variables"),
        Starter.vmAddress("JvmtiExport::_can_post_on_exceptions"),
    };

    static {
        // Each of these initializes a subtype of its own, so two threads that begin at opposite ends wait for each
        // other forever. Every compilation needs this class first, and so finds them done.
        UNSAFE.ensureClassInitialized(Value.class);
        UNSAFE.ensureClassInitialized(ValueKind.class);
        UNSAFE.ensureClassInitialized(JavaConstant.class);
    }

    private Vm() {}

    public static Class<?> mirror(ResolvedJavaType type) {
        return RUNTIME.getMirror(type);
    }

    /** JVMCI's usual way would leave a table of half a kilobyte on each class for good. */
    public static HotSpotResolvedObjectType type(Class<?> mirror) {
        HotSpotMemoryAccessProvider memory = (HotSpotMemoryAccessProvider) CONSTANTS.getMemoryAccessProvider();
        return ((HotSpotMetaspaceConstant) memory.readKlassPointerConstant(wrap(mirror), KLASS)).asResolvedJavaType();
    }

    public static ResolvedJavaMethod method(Executable mirror) {
        return META.lookupJavaMethod(mirror);
    }

    /** Returns the class's methods and constructors, or none if it is not linked. */
    public static List<HotSpotResolvedJavaMethod> declaredMethods(Class<?> holder) {
        List<HotSpotResolvedJavaMethod> all = new ArrayList<>();
        ResolvedJavaType type = type(holder);
        if (!type.isLinked()) return all;
        for (ResolvedJavaMethod method : type.getDeclaredMethods(false)) all.add((HotSpotResolvedJavaMethod) method);
        for (ResolvedJavaMethod constructor : type.getDeclaredConstructors(false)) {
            all.add((HotSpotResolvedJavaMethod) constructor);
        }
        return all;
    }

    /** Empties JVMCI's caches of the methods of this class and those above it, which last as long as its objects do. */
    public static void dropCachedMethods(ResolvedJavaType type) {
        for (ResolvedJavaType each = type; each != null; each = each.getSuperclass()) {
            synchronized (each) {
                UNSAFE.putReference(each, UNSAFE.objectFieldOffset(each.getClass(), "methodCacheHashMap"), null);
            }
        }
    }

    /** Returns the address of the VM's own record, which is valid as long as {@code method} is reachable. */
    public static long address(ResolvedJavaMethod method) {
        return UNSAFE.getAddress(UNSAFE.getLong(method, METHOD_HANDLE));
    }

    public static long address(Class<?> mirror) {
        return UNSAFE.getLong(mirror, KLASS);
    }

    public static long address(Thread thread) {
        return UNSAFE.getLong(thread, UNSAFE.objectFieldOffset(Thread.class, "eetop"));
    }

    /** Returns how often the class, or one above it, has been redefined. */
    public static int redefinitions(Class<?> mirror) {
        return UNSAFE.getIntVolatile(mirror, REDEFINITIONS);
    }

    /** Whether a debugger or profiler has asked for what compiled code would have to help with. */
    public static boolean isObserved() {
        for (long flag : OBSERVER_FLAGS) {
            if (UNSAFE.getByte(flag) != 0) return true;
        }
        return false;
    }

    public static HotSpotObjectConstant wrap(Object object) {
        return (HotSpotObjectConstant) CONSTANTS.forObject(object);
    }

    public static Object unwrap(JavaConstant constant) {
        return constant.isNull() ? null : ((HotSpotObjectConstant) constant).asObject(Object.class);
    }
}
