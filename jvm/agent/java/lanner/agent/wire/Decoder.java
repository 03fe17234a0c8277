package lanner.agent.wire;

import java.nio.charset.StandardCharsets;
import java.util.Arrays;

/** Reads the values of one frame. Malformed ones give a {@link RuntimeException}. */
final class Decoder {
    private final byte[] buffer;
    private int position;

    Decoder(byte[] buffer) {
        this.buffer = buffer;
    }

    boolean bool() {
        return u8() != 0;
    }

    int u8() {
        return buffer[position++] & 0xff;
    }

    int u32() {
        return (int) u64();
    }

    int i32() {
        return (int) i64();
    }

    long u64() {
        long value = 0;
        for (int shift = 0; ; shift += 7) {
            int next = u8();
            value |= (next & 0x7fL) << shift;
            if (next < 0x80) return value;
        }
    }

    long i64() {
        long zigzag = u64();
        return (zigzag >>> 1) ^ -(zigzag & 1);
    }

    /** Every element takes at least a byte, which bounds what a damaged message can allocate. */
    int length() {
        int length = u32();
        if (length < 0 || length > buffer.length - position) throw new IllegalArgumentException("a truncated message");
        return length;
    }

    String string() {
        return new String(bytes(), StandardCharsets.UTF_8);
    }

    byte[] bytes() {
        int length = length();
        position += length;
        return Arrays.copyOfRange(buffer, position - length, position);
    }
}
