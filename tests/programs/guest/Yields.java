import java.lang.instrument.Instrumentation;
import jdk.vm.ci.hotspot.HotSpotJVMCIRuntime;

/** Prints whether the VM tells JVMTI of each switch of a virtual thread, which is what makes one slower. */
public final class Yields {
    private Yields() {}

    /** It also serves as another agent, which needs those notices. */
    public static void premain(String options, Instrumentation instrumentation) {}

    public static void main(String[] arguments) {
        System.out.println("ready");
        Work.untilNextStep();
        String flag = "JvmtiVTMSTransitionDisabler::_VTMS_notify_jvmti_events";
        long address = HotSpotJVMCIRuntime.runtime().getConfigStore().getFields().get(flag).address;
        System.out.println(jdk.internal.misc.Unsafe.getUnsafe().getByte(address) != 0);
    }
}
