package lanner.agent.questions;

import jdk.vm.ci.meta.ProfilingInfo;
import lanner.agent.vm.Vm;
import lanner.agent.vm.VmNames;

/** Reads how many objects a {@code checkcast} or {@code instanceof} has seen. JVMCI gives only their shares. */
final class CastCounts {
    private static final long CELL = VmNames.get("DataLayout::cell_size");
    private static final long CELLS = VmNames.get("MethodData::_data[0]") + VmNames.get("DataLayout::_cells[0]");
    private static final long OTHERS = VmNames.get("CounterData::count_off");
    private static final long FIRST_COUNT = VmNames.get("ReceiverTypeData::count0_offset");
    private static final long ROW = VmNames.get("ReceiverTypeData::receiver_type_row_cell_count");
    private static final long ROWS = VmNames.get("TypeProfileWidth");

    private CastCounts() {}

    /** The site is the one whose type profile {@code info} has just returned, since its cursor still rests there. */
    static long ofLatestSite(ProfilingInfo info) {
        long cells = ProfileMemory.methodData(info) + ProfileMemory.cursor(info) + CELLS;
        long total = counter(cells, OTHERS);
        for (int row = 0; row < ROWS; row++) total += counter(cells, FIRST_COUNT + row * ROW);
        return total;
    }

    private static long counter(long cells, long index) {
        return Vm.UNSAFE.getAddress(cells + index * CELL) & 0xffff_ffffL;
    }
}
