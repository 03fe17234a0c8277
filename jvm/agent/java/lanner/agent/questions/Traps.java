package lanner.agent.questions;

import java.util.ArrayList;
import java.util.List;
import jdk.vm.ci.meta.ProfilingInfo;
import jdk.vm.ci.meta.TriState;
import lanner.agent.vm.Vm;
import lanner.agent.vm.VmNames;
import lanner.agent.wire.Wire;

/**
 * Reads where C2's code for a method has trapped, whether it was the root or inlined. JVMCI gives only some totals.
 *
 * <p>The VM notes a trap's reason in the header of the bytecode's profile entry. A bytecode without an entry gets a
 * spare one, behind the others.
 */
final class Traps {
    private static final long ENTRIES = VmNames.get("MethodData::_data[0]");
    private static final long ENTRIES_SIZE = VmNames.get("MethodData::_data_size");
    private static final long WHOLE_SIZE = VmNames.get("MethodData::_size");
    private static final long TOTALS = VmNames.get("MethodData::_compiler_counters._trap_hist._array[0]");
    private static final long TAG = VmNames.get("DataLayout::_header._struct._tag");
    private static final long BCI = VmNames.get("DataLayout::_header._struct._bci");
    private static final long STATE = VmNames.get("DataLayout::_header._struct._traps");
    private static final long HEADER_SIZE = VmNames.get("DataLayout::_cells[0]");
    private static final long CELL = VmNames.get("DataLayout::cell_size");
    private static final long SPARE_TAG = VmNames.get("DataLayout::bit_data_tag");
    private static final long SPECULATION_TAG = VmNames.get("DataLayout::speculative_trap_data_tag");

    /** The top bit of a state says that code was discarded. The rest is one reason, or all ones for several. */
    private static final int SEVERAL = Integer.MAX_VALUE;
    private static final int NULL = reason("null_check");
    private static final int ZERO = reason("div0_check");
    private static final int RANGE = reason("range_check");
    private static final int CLASS = reason("class_check");
    private static final int ARRAY = reason("array_check");
    /** JVMCI has its own names for what C2 calls "intrinsic" and "bimorphic". */
    private static final int INTRINSIC = reason("type_checked_inlining");
    private static final int THIRD_CLASS = reason("optimized_type_check");

    private final ProfilingInfo info;
    private final long methodData;

    private Traps(ProfilingInfo info) {
        this.info = info;
        methodData = ProfileMemory.methodData(info);
    }

    static Wire.Trap[] of(ProfilingInfo info, byte[] code) {
        Traps traps = new Traps(info);
        List<Wire.Trap> all = new ArrayList<>();
        for (int bci = 0; bci < code.length; bci = Bytecode.next(code, bci)) {
            int state = traps.stateAt(bci) & SEVERAL;
            if (state == 0) continue;
            boolean hasThrown = info.getExceptionSeen(bci) == TriState.TRUE;
            for (Wire.TrapKind kind : traps.kinds(state, Bytecode.u1(code, bci))) {
                all.add(new Wire.Trap(bci, kind, hasThrown));
            }
        }
        return all.toArray(new Wire.Trap[0]);
    }

    private int stateAt(int bci) {
        // Any question about a bytecode moves the cursor to its entry.
        info.getNullSeen(bci);
        int position = ProfileMemory.cursor(info);
        if (position >= 0) return Vm.UNSAFE.getInt(methodData + ENTRIES + position + STATE);

        // The VM may move the spares meanwhile. That costs a hint at worst, since the walk stays inside the record.
        long end = methodData + Vm.UNSAFE.getInt(methodData + WHOLE_SIZE);
        long entry = methodData + ENTRIES + Vm.UNSAFE.getInt(methodData + ENTRIES_SIZE);
        while (entry + HEADER_SIZE <= end) {
            int tag = Vm.UNSAFE.getByte(entry + TAG);
            if (tag == SPECULATION_TAG) {
                // This is about C2's guesses at the types of arguments and results, which Lanner does not make.
                entry += HEADER_SIZE + CELL;
                continue;
            }
            if (tag != SPARE_TAG) break;
            if (Vm.UNSAFE.getChar(entry + BCI) == bci) return Vm.UNSAFE.getInt(entry + STATE);
            entry += HEADER_SIZE;
        }
        return 0;
    }

    private List<Wire.TrapKind> kinds(int state, int opcode) {
        List<Wire.TrapKind> kinds = new ArrayList<>();
        if (Bytecode.isBranch(opcode) || opcode == Bytecode.TABLESWITCH || opcode == Bytecode.LOOKUPSWITCH) {
            // A branch has no reason of its own in a state, and borrows others.
            kinds.add(Wire.TrapKind.Branch);
            return kinds;
        }
        if (state == NULL || has(state, NULL) || has(state, ZERO)) kinds.add(Wire.TrapKind.NullOrZero);
        if (has(state, RANGE)) kinds.add(Wire.TrapKind.Bounds);
        if (has(state, CLASS) || has(state, THIRD_CLASS)) kinds.add(Wire.TrapKind.Class);
        if (has(state, ARRAY)) kinds.add(Wire.TrapKind.ArrayStore);
        if (has(state, INTRINSIC)) kinds.add(Wire.TrapKind.Intrinsic);
        return kinds;
    }

    /** Where there were several reasons, the method's totals say which they can have been. */
    private boolean has(int state, int reason) {
        return state == reason || (state == SEVERAL && Vm.UNSAFE.getByte(methodData + TOTALS + reason) != 0);
    }

    private static int reason(String name) {
        return (int) VmNames.get("Deoptimization::Reason_" + name);
    }
}
