package lanner.agent.above;

import java.util.ArrayList;
import java.util.List;
import jdk.vm.ci.code.InstalledCode;
import jdk.vm.ci.hotspot.HotSpotNmethod;
import jdk.vm.ci.meta.ResolvedJavaMethod;
import lanner.agent.state.Starter;
import lanner.agent.vm.Vm;
import lanner.agent.vm.VmNames;
import lanner.agent.wire.Wire;

/** Finds and invalidates the top tier's code for on-stack replacement. JVMCI offers no handle on C2's code. */
final class OsrCode {
    private static final long HEAD = Starter.vmOffset("InstanceKlass::_osr_nmethods_head");
    private static final long NEXT = Starter.vmOffset("nmethod::_osr_link");
    private static final long METHOD = Starter.vmOffset("nmethod::_method");
    private static final long BCI = Starter.vmOffset("nmethod::_entry_bci");
    private static final long ID = Starter.vmOffset("nmethod::_compile_id");
    private static final long LEVEL = VmNames.get("nmethod::_comp_level");
    private static final long LOW = VmNames.get("CodeCache::_low_bound");
    private static final long HIGH = VmNames.get("CodeCache::_high_bound");
    private static final int MAX_STEPS = 1000;

    private OsrCode() {}

    /** The VM's list may change meanwhile, so the result is a guess, which the VM checks when it is used. */
    static Wire.LoopCode[] of(ResolvedJavaMethod method) {
        List<Wire.LoopCode> found = new ArrayList<>();
        long wanted = Vm.address(method);
        long code = Vm.UNSAFE.getAddress(Vm.address(Vm.mirror(method.getDeclaringClass())) + HEAD);
        for (int step = 0; step < MAX_STEPS && code >= LOW && code < HIGH; step++) {
            if (Vm.UNSAFE.getAddress(code + METHOD) == wanted && Vm.UNSAFE.getByte(code + LEVEL) == Vm.TOP_TIER) {
                int bci = Vm.UNSAFE.getInt(code + BCI), id = Vm.UNSAFE.getInt(code + ID);
                if (bci >= 0 && id > 0 && method.getCodeSize() > bci) found.add(new Wire.LoopCode(bci, id, code));
            }
            code = Vm.UNSAFE.getAddress(code + NEXT);
        }
        return found.toArray(new Wire.LoopCode[0]);
    }

    /** Deoptimizes the frames that run the code. Does nothing unless the code at that address still has that id. */
    static void evict(Wire.LoopCode code) {
        HotSpotNmethod handle;
        try {
            handle = (HotSpotNmethod) Vm.UNSAFE.allocateInstance(HotSpotNmethod.class);
        } catch (InstantiationException impossible) {
            throw new IllegalStateException(impossible);
        }
        Vm.UNSAFE.putLong(handle, Vm.UNSAFE.objectFieldOffset(HotSpotNmethod.class, "compileIdSnapshot"), code.id());
        Vm.UNSAFE.putLong(handle, Vm.UNSAFE.objectFieldOffset(InstalledCode.class, "address"), code.address());
        handle.invalidate(true);
    }
}
