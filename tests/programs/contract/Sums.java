import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** Each access in these loops has a liveness check and reachability fences, which must not keep it from vectorizing. */
final class Sums {
    private static final int COUNT = 256;

    static int segment(MemorySegment segment, int count) {
        int sum = 0;
        for (int i = 0; i < count; i++) sum += segment.getAtIndex(ValueLayout.JAVA_INT, i);
        return sum;
    }

    static int buffer(ByteBuffer buffer, int count) {
        int sum = 0;
        for (int i = 0; i < count; i++) sum += buffer.get(i);
        return sum;
    }

    public static void main(String[] args) {
        MemorySegment segment = Arena.ofShared().allocate(ValueLayout.JAVA_INT, COUNT).fill((byte) 1);
        ByteBuffer buffer = segment.asByteBuffer().order(ByteOrder.nativeOrder());
        Warmup.run(round -> {
            segment(segment, COUNT);
            buffer(buffer, COUNT);
        });
        System.out.println(segment(segment, 1) + " " + buffer(buffer, COUNT));
    }
}
