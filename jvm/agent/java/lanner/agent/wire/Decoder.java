package lanner.agent.wire;

import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;

/** Reads the values of one frame. Malformed ones give a {@link RuntimeException}. */
final class Decoder {
    private static final int MAX_MESSAGE = 256 << 20;

    private final byte[] buffer;
    private int position;

    private Decoder(byte[] buffer) {
        this.buffer = buffer;
    }

    static Decoder receiveFrom(InputStream in) throws IOException {
        long length = LittleEndian.get(readFully(in, Encoder.HEADER));
        if (length > MAX_MESSAGE) throw new IOException("a message of " + length + " bytes is too long");
        return new Decoder(readFully(in, (int) length));
    }

    private static byte[] readFully(InputStream in, int length) throws IOException {
        byte[] bytes = new byte[length];
        for (int done = 0; done < length; ) {
            int count = in.read(bytes, done, length - done);
            if (count < 0) throw new EOFException("it ended unexpectedly");
            done += count;
        }
        return bytes;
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
