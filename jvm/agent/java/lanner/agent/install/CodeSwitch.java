package lanner.agent.install;

import jdk.vm.ci.code.InstalledCode;
import lanner.agent.state.Starter;
import lanner.agent.vm.VmNames;

/** Above C2, installed code is parked beside C2's, and the starter makes either of the two run. */
public final class CodeSwitch {
    private static boolean isPrepared;

    private CodeSwitch() {}

    /** This must come before any other use. It throws if the starter does not know this JVM well enough. */
    public static void prepare() {
        if (!isPrepared) Starter.prepareSwitch(VmNames.get("CompilerToVM::Data::SharedRuntime_handle_wrong_method_stub"));
        isPrepared = true;
    }

    public static void park(int id, InstalledCode code) {
        Starter.parkCode(id, code.getAddress());
    }

    /** Makes these compilations' code run, and parks the rest. Returns those that do run. */
    public static int[] switchTo(int[] ids) {
        int[][] runningAndOrphans = Starter.switchCode(ids);
        // Without C2's code beside it, ours could be neither measured nor given back at once.
        Installations.release(runningAndOrphans[1]);
        return runningAndOrphans[0];
    }

    static void remove(int id) {
        if (isPrepared) Starter.removeCode(id);
    }
}
