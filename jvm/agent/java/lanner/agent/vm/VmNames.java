package lanner.agent.vm;

import java.util.HashMap;
import java.util.Map;
import jdk.vm.ci.common.JVMCIError;
import jdk.vm.ci.hotspot.HotSpotVMConfigAccess;
import jdk.vm.ci.hotspot.HotSpotVMConfigStore;
import jdk.vm.ci.hotspot.VMField;
import jdk.vm.ci.meta.JavaKind;
import lanner.agent.state.Starter;

/** The VM's offsets, constants, addresses and flags, and the addresses of installed stubs, by name. */
public final class VmNames {
    private static final String ARRAY_BASE = "arrayBaseOffset:";
    private static final String COUNTERS = "lanner::counters";
    private static final Long NO_FLAG = Long.MIN_VALUE;
    private static final HotSpotVMConfigStore STORE = Vm.RUNTIME.getConfigStore();
    private static final HotSpotVMConfigAccess ACCESS = new HotSpotVMConfigAccess(STORE);
    private static final Map<String, Long> STUBS = new HashMap<>();

    private VmNames() {}

    public static synchronized void addStub(String name, long address) {
        STUBS.put(name, address);
    }

    public static synchronized Long findStub(String name) {
        return STUBS.get(name);
    }

    public static long get(String name) {
        if (name.equals(COUNTERS)) return Starter.counterArea();
        Long value = findStub(name);
        if (value == null) value = find(name);
        // Cached code may come from a processor for which the VM made more routines.
        boolean isAbsent = value == null || (value == 0 && name.startsWith("StubRoutines::"));
        if (isAbsent) throw new IllegalArgumentException("this JVM has no " + name);
        return value;
    }

    public static long address(String staticField) {
        return ACCESS.getFieldAddress(staticField, null);
    }

    /** Returns null if the VM has no such number. */
    public static Long find(String name) {
        VMField field = STORE.getFields().get(name);
        if (field != null) return field.isStatic() ? number(field.value) : Long.valueOf(field.offset);
        Long value = STORE.getConstants().get(name);
        if (value == null) value = STORE.getAddresses().get(name);
        if (value != null) return value;
        return name.startsWith(ARRAY_BASE) ? arrayBase(name.substring(ARRAY_BASE.length())) : flag(name);
    }

    private static Long arrayBase(String element) {
        for (JavaKind kind : JavaKind.values()) {
            boolean isElement = kind != JavaKind.Void && kind != JavaKind.Illegal;
            if (isElement && kind.name().equals(element)) return (long) Vm.RUNTIME.getArrayBaseOffset(kind);
        }
        return null;
    }

    /** JVMCI tells a flag's type only by refusing the wrong ones, and would read any text as a boolean. */
    private static Long flag(String name) {
        Long number = flagAs(name, Long.class, NO_FLAG);
        if (number != null) return number.equals(NO_FLAG) ? null : number;
        return flagAs(name, String.class, null) != null ? null : number(flagAs(name, Boolean.class, null));
    }

    private static <T> T flagAs(String name, Class<T> type, T ifAbsent) {
        try {
            return ACCESS.getFlag(name, type, ifAbsent);
        } catch (JVMCIError | RuntimeException otherType) {
            return null;
        }
    }

    private static Long number(Object value) {
        if (value instanceof Boolean flag) return flag ? 1L : 0L;
        return value instanceof Number number ? Long.valueOf(number.longValue()) : null;
    }
}
