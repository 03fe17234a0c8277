package lanner.agent.vm;

import java.util.HashSet;
import java.util.Set;
import jdk.vm.ci.meta.ResolvedJavaMethod;

/** Keeps HotSpot's compilers from inlining a method, which would bypass Lanner's code for it. */
public final class InliningBans {
    private static final long FLAGS = VmNames.get("Method::_flags._status");
    private static final int DONT_INLINE = (int) VmNames.get("MethodFlags::_misc_dont_inline");
    /** The addresses of the methods that Lanner has banned. It must neither lift nor ignore anyone else's ban. */
    private static final Set<Long> OURS = new HashSet<>();

    private InliningBans() {}

    public static synchronized void impose(ResolvedJavaMethod method) {
        long address = Vm.address(method);
        if ((Vm.UNSAFE.getAndBitwiseOrInt(null, address + FLAGS, DONT_INLINE) & DONT_INLINE) == 0) OURS.add(address);
    }

    public static synchronized void lift(ResolvedJavaMethod method) {
        long address = Vm.address(method);
        if (OURS.remove(address)) Vm.UNSAFE.getAndBitwiseAndInt(null, address + FLAGS, ~DONT_INLINE);
    }

    public static synchronized boolean isOurs(ResolvedJavaMethod method) {
        return !OURS.isEmpty() && OURS.contains(Vm.address(method));
    }
}
