package lanner.agent.vm;

import java.util.HashMap;
import java.util.Map;
import jdk.internal.loader.BootLoader;

/** Reads what JVMCI does not export from the table that HotSpot keeps for its serviceability agent. */
public final class VmStructs {
    private static final String[] TYPES = {"InstanceKlass", "JvmtiExport", "nmethod"};
    private static final String[] OBSERVER_FLAGS = {
        "JvmtiExport::_can_access_local_variables", "JvmtiExport::_can_post_on_exceptions",
    };
    /** Maps a field's name to its offset, or to its address if it is static. */
    private static final Map<String, Long> FIELDS = read();

    private VmStructs() {}

    public static long get(String field) {
        Long value = FIELDS.get(field);
        if (value == null) throw new IllegalArgumentException("this JVM has no " + field);
        return value;
    }

    /** Whether a debugger or profiler has asked for what compiled code would have to help with. */
    public static boolean isObserved() {
        for (String flag : OBSERVER_FLAGS) {
            if (Vm.UNSAFE.getByte(get(flag)) != 0) return true;
        }
        return false;
    }

    private static Map<String, Long> read() {
        long stride = word("gHotSpotVMStructEntryArrayStride");
        long type = column("TypeName"), field = column("FieldName"), isStatic = column("IsStatic");
        long offset = column("Offset"), address = column("Address");
        Map<String, Long> fields = new HashMap<>();
        for (long entry = word("gHotSpotVMStructs"); Vm.UNSAFE.getAddress(entry + type) != 0; entry += stride) {
            String owner = text(entry + type);
            for (String wanted : TYPES) {
                if (!wanted.equals(owner)) continue;
                long value = Vm.UNSAFE.getLong(entry + (Vm.UNSAFE.getInt(entry + isStatic) != 0 ? address : offset));
                fields.put(owner + "::" + text(entry + field), value);
            }
        }
        return fields;
    }

    private static long column(String name) {
        return word("gHotSpotVMStructEntry" + name + "Offset");
    }

    /** The JDK's libraries depend on the VM's, so a search of them finds its symbols. */
    private static long word(String symbol) {
        BootLoader.loadLibrary("nio");
        long address = BootLoader.getNativeLibraries().find(symbol);
        if (address == 0) throw new IllegalArgumentException("this JVM has no " + symbol);
        return Vm.UNSAFE.getLong(address);
    }

    private static String text(long pointer) {
        StringBuilder text = new StringBuilder();
        for (long at = Vm.UNSAFE.getAddress(pointer); Vm.UNSAFE.getByte(at) != 0; at++) {
            text.append((char) Vm.UNSAFE.getByte(at));
        }
        return text.toString();
    }
}
