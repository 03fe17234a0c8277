import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.Random;

/** Decoding variable-length integers from memory segments, as search engines and log stores do. */
final class Segments {
    private static final int VALUES = 2048;

    /** Reads as Lucene's inputs do: the position is a field, and each byte is one access. */
    private static final class Input {
        private final MemorySegment segment;
        private long position;

        Input(MemorySegment segment) {
            this.segment = segment;
        }

        byte readByte() {
            return segment.get(ValueLayout.JAVA_BYTE, position++);
        }

        int readVarint() {
            byte next = readByte();
            int value = next & 0x7f;
            for (int shift = 7; next < 0; shift += 7) {
                next = readByte();
                value |= (next & 0x7f) << shift;
            }
            return value;
        }
    }

    private static MemorySegment encode(Arena arena) {
        MemorySegment segment = arena.allocate(5L * VALUES);
        Random random = new Random(5);
        long at = 0;
        for (int i = 0; i < VALUES; i++) {
            int value = random.nextInt(4) != 0 ? random.nextInt(128) : random.nextInt(1 << 20);
            for (; value >= 0x80; value >>>= 7) segment.set(ValueLayout.JAVA_BYTE, at++, (byte) (value | 0x80));
            segment.set(ValueLayout.JAVA_BYTE, at++, (byte) value);
        }
        return segment;
    }

    private static long sumInLocals(MemorySegment segment) {
        long sum = 0, at = 0;
        for (int i = 0; i < VALUES; i++) {
            int value = 0, shift = 0;
            byte next;
            do {
                next = segment.get(ValueLayout.JAVA_BYTE, at++);
                value |= (next & 0x7f) << shift;
                shift += 7;
            } while (next < 0);
            sum += value;
        }
        return sum;
    }

    public static void main(String[] args) throws Exception {
        MemorySegment segment = encode(Arena.ofShared());
        Input input = new Input(segment);
        int[] decoded = new int[VALUES];
        Harness harness = new Harness(20);
        harness.part("varintsInLocals", () -> sumInLocals(segment));
        harness.part("varintsByReader", () -> {
            input.position = 0;
            for (int i = 0; i < decoded.length; i++) decoded[i] = input.readVarint();
            return decoded[VALUES / 2] + input.position;
        });
        harness.run(args);
    }
}
