package lanner.agent.wire;

import java.nio.charset.StandardCharsets;
import java.util.Arrays;

/** Builds one frame: a 32-bit little-endian length, then values in postcard's encoding. */
final class Encoder {
    static final int HEADER = 4;

    private byte[] buffer = new byte[256];
    private int size = HEADER;

    void bool(boolean value) {
        u8(value ? 1 : 0);
    }

    void u8(int value) {
        reserve(1);
        buffer[size++] = (byte) value;
    }

    void u32(int value) {
        u64(value & 0xffff_ffffL);
    }

    void i32(int value) {
        i64(value);
    }

    void u64(long value) {
        for (; (value & ~0x7fL) != 0; value >>>= 7) u8((int) value | 0x80);
        u8((int) value);
    }

    void i64(long value) {
        u64((value << 1) ^ (value >> 63));
    }

    void string(String value) {
        bytes(value.getBytes(StandardCharsets.UTF_8));
    }

    void bytes(byte[] value) {
        u32(value.length);
        reserve(value.length);
        System.arraycopy(value, 0, buffer, size, value.length);
        size += value.length;
    }

    int size() {
        return size;
    }

    /** Returns an array that starts with the frame. */
    byte[] finish() {
        LittleEndian.put(buffer, 0, HEADER, size - HEADER);
        return buffer;
    }

    private void reserve(int more) {
        if (more > buffer.length - size) buffer = Arrays.copyOf(buffer, Math.max(2 * buffer.length, size + more));
    }
}
