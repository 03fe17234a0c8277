package fuzz.runtime;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;

/** The bytes behind the views of one call. All heap views share one array, and all native views share one block. */
public final class Memory {
    /** The native block has this many guard bytes on each side. */
    private static final int MARGIN = 64;
    private static final byte[] GUARD = new byte[MARGIN];
    /** It is enough for the largest size of any style. */
    private static final int BLOCK_BYTES = 400_000;
    private static final int MAX_SLICE_START = 8;
    private static final ByteBuffer[] BLOCKS = new ByteBuffer[3];

    private static byte[] heap;
    private static ByteBuffer block;

    static {
        Arrays.fill(GUARD, (byte) 0xa5);
    }

    private Memory() {}

    static void begin() {
        heap = null;
        block = null;
    }

    public static byte[] bytes() {
        if (heap == null) {
            heap = Inputs.bytes(length());
        }
        return heap;
    }

    public static ByteBuffer heapBuffer(int name) {
        return slice(name, ByteBuffer.wrap(bytes()));
    }

    public static ByteBuffer directBuffer(int name) {
        if (block == null) {
            block = chooseBlock();
            var contents = new byte[length()];
            Inputs.fill(contents, Templates.of(Templates.BYTE, Templates.Contents.FULL_RANGE));
            block.put(0, GUARD).put(MARGIN, contents).put(MARGIN + length(), GUARD);
        }
        return slice(name, block.slice(MARGIN, length()));
    }

    public static MemorySegment heapSegment(int name) {
        return MemorySegment.ofBuffer(heapBuffer(name));
    }

    public static MemorySegment nativeSegment(int name) {
        return MemorySegment.ofBuffer(directBuffer(name));
    }

    /** Every tame index, scaled to longs and misaligned, has room in every tame slice. */
    private static int length() {
        return Long.BYTES * (Inputs.tameLength() + 1) + MAX_SLICE_START;
    }

    /** Each kind of owner has its own check for liveness. */
    private static ByteBuffer chooseBlock() {
        int owner = Inputs.choice(0, BLOCKS.length);
        if (BLOCKS[owner] == null) {
            BLOCKS[owner] = switch (owner) {
                case 0 -> ByteBuffer.allocateDirect(BLOCK_BYTES);
                case 1 -> Arena.ofConfined().allocate(BLOCK_BYTES).asByteBuffer();
                default -> Arena.ofShared().allocate(BLOCK_BYTES).asByteBuffer();
            };
        }
        return BLOCKS[owner];
    }

    /** An edge view starts anywhere, and may end before the loops do. */
    private static ByteBuffer slice(int name, ByteBuffer whole) {
        boolean isEdge = Inputs.isEdge(name);
        int start = isEdge || Inputs.choice(name, 2) == 0 ? Inputs.below(MAX_SLICE_START + 1) : 0;
        int room = whole.capacity() - start;
        int length = isEdge && Inputs.below(3) == 0 ? Inputs.below(room) : room;
        boolean isBigEndian = Inputs.choice(~name, 3) == 0;
        return whole.slice(start, length).order(isBigEndian ? ByteOrder.BIG_ENDIAN : ByteOrder.LITTLE_ENDIAN);
    }

    /** The heap array is digested with the other arguments. */
    static void digestNative() {
        if (block == null) {
            return;
        }
        var copy = new byte[MARGIN + length() + MARGIN];
        block.get(0, copy);
        if (!Arrays.equals(copy, 0, MARGIN, GUARD, 0, MARGIN)
                || !Arrays.equals(copy, copy.length - MARGIN, copy.length, GUARD, 0, MARGIN)) {
            throw new Violation(Violation.Rule.ARRAY_BOUNDS, "the guard beside native memory was overwritten");
        }
        Digest.add(copy);
    }
}
