import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;

/** Unsafe's accesses, as programs reach them: through VarHandles, atomics, buffers and memory segments. */
final class VarHandles {
    private static final VarHandle LONGS = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.BIG_ENDIAN);
    private static final VarHandle INTS = MethodHandles.arrayElementVarHandle(int[].class);

    public static void main(String[] args) throws Exception {
        Inputs inputs = new Inputs();
        byte[] bytes = inputs.bytes(2048);
        int[] ints = new int[256];
        String[] texts = inputs.texts();
        AtomicLong counter = new AtomicLong();
        AtomicReference<String> latest = new AtomicReference<>();
        ByteBuffer direct = ByteBuffer.allocateDirect(2048).put(bytes);
        MemorySegment segment = Arena.ofAuto().allocate(2048, 8).copyFrom(MemorySegment.ofArray(bytes));
        byte[] sink = new byte[2048];
        Harness harness = new Harness(100);
        harness.part("byteView", () -> {
            long sum = 0;
            for (int i = 0; i < 256; i++) sum += (long) LONGS.get(bytes, i * 7);
            return sum;
        });
        harness.part("acquireRelease", () -> {
            long sum = 0;
            for (int i = 0; i < 256; i++) {
                INTS.setRelease(ints, i, i);
                sum += (int) INTS.getAcquire(ints, i / 2);
            }
            return sum;
        });
        harness.part("volatile", () -> {
            long sum = 0;
            for (int i = 0; i < 256; i++) {
                INTS.setVolatile(ints, i, i);
                sum += (int) INTS.getVolatile(ints, i / 2);
            }
            return sum;
        });
        harness.part("compareAndSet", () -> {
            long sum = 0;
            for (int i = 0; i < 256; i++) {
                ints[i] = i & 1;
                sum += INTS.compareAndSet(ints, i, 1, 2) ? i : 0;
            }
            return sum;
        });
        harness.part("getAndAdd", () -> {
            long sum = 0;
            for (int i = 0; i < 256; i++) sum += -counter.getAndAdd(i) + counter.get();
            return sum;
        });
        harness.part("references", () -> {
            long sum = 0;
            for (int i = 0; i < 256; i++) {
                latest.lazySet(texts[i & 15]);
                sum += latest.getAndSet(null).length();
            }
            return sum;
        });
        harness.part("directBuffer", () -> {
            long sum = 0;
            for (int i = 0; i < 256; i++) sum += direct.getInt(i * 4);
            return sum;
        });
        harness.part("segment", () -> {
            long sum = 0;
            for (int i = 0; i < 256; i++) sum += segment.getAtIndex(ValueLayout.JAVA_LONG, i);
            return sum;
        });
        harness.part("copyMemory", () -> {
            long sum = 0;
            for (int i = 0; i < 256; i++) {
                direct.get(i, sink, 0, i + 1);
                sum += sink[i];
            }
            return sum;
        });
        harness.run(args);
    }
}
