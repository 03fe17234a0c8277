package lanner.agent.questions;

import jdk.vm.ci.meta.ProfilingInfo;
import lanner.agent.vm.Vm;

/** Finds the VM's own record behind a profile, for what JVMCI does not tell. */
final class ProfileMemory {
    private ProfileMemory() {}

    /** Returns the record's address, which is valid as long as {@code info} is reachable. */
    static long methodData(ProfilingInfo info) {
        Object data = Vm.UNSAFE.getReference(info, offset(info, "methodData"));
        return Vm.UNSAFE.getLong(data, offset(data, "methodDataPointer"));
    }

    /** Returns the offset, among the entries, of the bytecode that was last asked about. It is -1 if that has none. */
    static int cursor(ProfilingInfo info) {
        return Vm.UNSAFE.getInt(info, offset(info, "position"));
    }

    private static long offset(Object object, String field) {
        return Vm.UNSAFE.objectFieldOffset(object.getClass(), field);
    }
}
