package lanner.agent.questions;

import jdk.vm.ci.hotspot.HotSpotProfilingInfo;
import jdk.vm.ci.meta.JavaTypeProfile;
import jdk.vm.ci.meta.ProfilingInfo;
import jdk.vm.ci.meta.ResolvedJavaMethod;
import jdk.vm.ci.meta.TriState;
import lanner.agent.state.AgentState;
import lanner.agent.wire.Wire;

/** Turns JVMCI's probabilities for one method back into counts. */
final class Profiles {
    static final Wire.Trap[] NO_TRAPS = {};
    private static final int[] NO_SUCCESSORS = {};
    private static final Wire.ClassCount[] NO_CLASSES = {};
    /** JVMCI gets the unrecorded share by subtraction. No count of 32 bits gives a real one this small. */
    private static final double ROUNDING_ERROR = 1e-13;

    private final ProfilingInfo info;
    private final SymbolTable symbols;

    private Profiles(ProfilingInfo info, SymbolTable symbols) {
        this.info = info;
        this.symbols = symbols;
    }

    /** Returns null if the method has no profile. */
    static Profiles of(ResolvedJavaMethod method, SymbolTable symbols) {
        if (!(method.getProfilingInfo() instanceof HotSpotProfilingInfo info)) return null;
        // The compiler judges for itself, site by site, whether the counts are enough.
        info.setMature();
        return new Profiles(info, symbols);
    }

    /** Returns null if the profile holds nothing about this instruction. */
    Wire.ProfileSite at(int bci, int opcode) {
        if (Bytecode.isBranch(opcode)) {
            double taken = info.getBranchTakenProbability(bci);
            return taken < 0 ? null : successors(bci, new double[] {taken, 1 - taken});
        }
        if (opcode == Bytecode.TABLESWITCH || opcode == Bytecode.LOOKUPSWITCH) {
            double[] shares = info.getSwitchProbabilities(bci);
            return shares == null ? null : successors(bci, shares);
        }
        boolean isDispatch = opcode == Bytecode.INVOKEVIRTUAL || opcode == Bytecode.INVOKEINTERFACE;
        boolean hasTypes = isDispatch || opcode == Bytecode.CHECKCAST || opcode == Bytecode.INSTANCEOF;
        boolean mayThrow = Bytecode.isInvoke(opcode) || opcode == Bytecode.ATHROW;
        if (!hasTypes && !mayThrow) return null;

        boolean exceptionSeen = info.getExceptionSeen(bci) == TriState.TRUE;
        boolean nullSeen = hasTypes && info.getNullSeen(bci) == TriState.TRUE;
        JavaTypeProfile types = hasTypes ? info.getTypeProfile(bci) : null;
        if (types == null) {
            if (!nullSeen && !exceptionSeen) return null;
            return new Wire.ProfileSite(bci, NO_SUCCESSORS, NO_CLASSES, 0, nullSeen, exceptionSeen);
        }
        long total = isDispatch ? info.getExecutionCount(bci) : CastCounts.ofLatestSite(info);
        JavaTypeProfile.ProfiledType[] seen = types.getTypes();
        Wire.ClassCount[] classes = new Wire.ClassCount[seen.length];
        for (int i = 0; i < seen.length; i++) {
            int type = symbols.classId(seen[i].getType());
            classes[i] = new Wire.ClassCount(type, count(seen[i].getProbability(), total));
        }
        double unrecorded = types.getNotRecordedProbability();
        int others = unrecorded > ROUNDING_ERROR ? count(unrecorded, total) : 0;
        return new Wire.ProfileSite(bci, NO_SUCCESSORS, classes, others, nullSeen, exceptionSeen);
    }

    /**
     * In place of C2 the records are of Lanner's own code. The VM files those under the root, even with an inlined
     * method's bytecode index, so the speculation log is the better source.
     */
    Wire.Trap[] traps(byte[] code) {
        return AgentState.options().isAboveC2 ? Traps.of(info, code) : NO_TRAPS;
    }

    private Wire.ProfileSite successors(int bci, double[] shares) {
        int total = info.getExecutionCount(bci);
        int[] counts = new int[shares.length];
        for (int i = 0; i < counts.length; i++) counts[i] = count(shares[i], total);
        return new Wire.ProfileSite(bci, counts, NO_CLASSES, 0, false, false);
    }

    /** Zero means "never", so nothing that happened may round to it. */
    private static int count(double share, long total) {
        return share > 0 ? (int) Math.max(1, Math.min(Integer.MAX_VALUE, Math.round(share * total))) : 0;
    }
}
