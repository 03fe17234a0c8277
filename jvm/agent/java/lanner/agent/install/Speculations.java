package lanner.agent.install;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import jdk.vm.ci.hotspot.HotSpotSpeculationLog;
import jdk.vm.ci.meta.ResolvedJavaMethod;
import jdk.vm.ci.meta.SpeculationLog;
import lanner.agent.vm.Vm;
import lanner.agent.wire.LittleEndian;

/**
 * A method's speculation log, with the compiler's eight bytes as each entry.
 *
 * <p>It reaches into the log's fields, because the log's own encoding would initialize {@code java.security} before the
 * application has configured it.
 */
public final class Speculations {
    private static final long FAILED = offset("failedSpeculations");
    private static final long ENTRIES = offset("speculations");
    private static final long REASONS = offset("speculationReasons");

    private final HotSpotSpeculationLog log;

    public Speculations(ResolvedJavaMethod root) {
        log = (HotSpotSpeculationLog) root.getSpeculationLog();
    }

    public long[] failed() {
        log.collectFailedSpeculations();
        byte[][] entries = (byte[][]) Vm.UNSAFE.getReference(log, FAILED);
        if (entries == null) return new long[0];
        long[] failed = new long[entries.length];
        int count = 0;
        for (byte[] entry : entries) {
            if (entry.length == Long.BYTES) failed[count++] = LittleEndian.get(entry);
        }
        return Arrays.copyOf(failed, count);
    }

    /** Returns the log to install with code that makes these speculations. */
    SpeculationLog making(long[] speculations) {
        List<byte[]> entries = new ArrayList<>();
        for (long speculation : speculations) {
            byte[] entry = new byte[Long.BYTES];
            LittleEndian.put(entry, 0, Long.BYTES, speculation);
            entries.add(entry);
        }
        Vm.UNSAFE.putReference(log, ENTRIES, entries.isEmpty() ? null : entries);
        Vm.UNSAFE.putReference(log, REASONS, entries.isEmpty() ? null : new ArrayList<Object>());
        return log;
    }

    private static long offset(String field) {
        return Vm.UNSAFE.objectFieldOffset(HotSpotSpeculationLog.class, field);
    }
}
