package lanner.agent.wire;

/** Reads and writes integers in byte arrays, with the lowest byte first. */
public final class LittleEndian {
    private LittleEndian() {}

    public static long get(byte[] bytes) {
        long value = 0;
        for (int i = 0; i < bytes.length; i++) value |= (bytes[i] & 0xffL) << (8 * i);
        return value;
    }

    public static void put(byte[] bytes, int offset, int size, long value) {
        for (int i = 0; i < size; i++) bytes[offset + i] = (byte) (value >>> (8 * i));
    }
}
