package lanner.agent;

import java.util.HashSet;
import java.util.Set;
import jdk.vm.ci.meta.ResolvedJavaMethod;

/** Keeps HotSpot's compilers from inlining a method that has Lanner's code, which would bypass that code. */
final class InliningBans {
    private static final long FLAGS = VmNames.get("Method::_flags._status");
    private static final int DONT_INLINE = (int) VmNames.get("MethodFlags::_misc_dont_inline");
    /** By address. A ban that was there before is not Lanner's to lift or ignore. */
    private static final Set<Long> OURS = new HashSet<>();

    private InliningBans() {}

    static synchronized void impose(ResolvedJavaMethod method) {
        long address = Vm.address(method);
        if ((Vm.UNSAFE.getAndBitwiseOrInt(null, address + FLAGS, DONT_INLINE) & DONT_INLINE) == 0) OURS.add(address);
    }

    static synchronized void lift(ResolvedJavaMethod method) {
        long address = Vm.address(method);
        if (OURS.remove(address)) Vm.UNSAFE.getAndBitwiseAndInt(null, address + FLAGS, ~DONT_INLINE);
    }

    static synchronized boolean isOurs(ResolvedJavaMethod method) {
        return !OURS.isEmpty() && OURS.contains(Vm.address(method));
    }
}
