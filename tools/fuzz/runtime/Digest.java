package fuzz.runtime;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.zip.CRC32;

/** A hash of all that a program did. All NaNs are alike, since Java does not say which one an operation gives. */
public final class Digest {
    /** Objects can form cycles. */
    private static final int DEPTH = 3;

    /** From this length on, a checksum in native code is cheaper than a loop in the interpreter. */
    private static final int BULK_LENGTH = 96;

    private static long value;

    private Digest() {}

    static void reset(long start) {
        value = start;
    }

    static long value() {
        return value;
    }

    public static void add(long bits) {
        long mixed = (value ^ bits) * 0x9e3779b97f4a7c15L + 1;
        value = mixed ^ mixed >>> 29;
    }

    public static void add(double number) {
        add(Double.doubleToLongBits(number));
    }

    public static void add(Object object) {
        add(object, DEPTH);
    }

    private static void add(Object object, int depth) {
        add(object == null ? 0 : object.getClass().getName().hashCode());
        if (object == null || depth == 0) {
            return;
        }
        // A pattern switch is slow in the interpreter.
        if (object instanceof Box box) {
            add((((box.z ? 31L : 0) + box.b) * 65_599 + box.c) * 65_599 + box.s);
            add((long) box.i << 32 ^ box.vi);
            add(box.j * 31 + box.vj);
            add(box.f);
            add(box.d);
            add(box.ref, depth - 1);
            add(box.next, depth - 1);
            add(box.vref, depth - 1);
        } else if (object instanceof Object[] array) {
            for (int i = 0; i < array.length; i++) {
                // Most elements are as Inputs left them.
                if (array[i] != Inputs.FILLER) {
                    add(i);
                    add(array[i], depth - 1);
                }
            }
        } else if (object instanceof Integer number) {
            add(number.longValue());
        } else {
            add(hashOfPrimitives(object));
        }
    }

    private static long hashOfPrimitives(Object object) {
        long hash = 1;
        if (object instanceof byte[] array) {
            return checksum(array);
        } else if (object instanceof int[] array && array.length >= BULK_LENGTH) {
            ByteBuffer bytes = buffer(array.length * Integer.BYTES);
            bytes.asIntBuffer().put(array);
            return checksum(bytes.array());
        } else if (object instanceof long[] array && array.length >= BULK_LENGTH) {
            ByteBuffer bytes = buffer(array.length * Long.BYTES);
            bytes.asLongBuffer().put(array);
            return checksum(bytes.array());
        } else if (object instanceof short[] array && array.length >= BULK_LENGTH) {
            ByteBuffer bytes = buffer(array.length * Short.BYTES);
            bytes.asShortBuffer().put(array);
            return checksum(bytes.array());
        } else if (object instanceof char[] array && array.length >= BULK_LENGTH) {
            ByteBuffer bytes = buffer(array.length * Character.BYTES);
            bytes.asCharBuffer().put(array);
            return checksum(bytes.array());
        } else if (object instanceof int[] array) {
            for (int element : array) {
                hash = hash * 31 + element;
            }
        } else if (object instanceof long[] array) {
            for (long element : array) {
                hash = hash * 31 + (hash >>> 60) + element;
            }
        } else if (object instanceof double[] array) {
            for (double element : array) {
                hash = hash * 31 + (hash >>> 60) + (element != element ? 1 : Double.doubleToRawLongBits(element));
            }
        } else if (object instanceof float[] array) {
            for (float element : array) {
                hash = hash * 31 + (element != element ? 1 : Float.floatToRawIntBits(element));
            }
        } else if (object instanceof char[] array) {
            return Arrays.hashCode(array);
        } else if (object instanceof short[] array) {
            return Arrays.hashCode(array);
        } else if (object instanceof boolean[] array) {
            return Arrays.hashCode(array);
        }
        return hash;
    }

    private static ByteBuffer buffer(int length) {
        return ByteBuffer.allocate(length).order(ByteOrder.LITTLE_ENDIAN);
    }

    private static long checksum(byte[] bytes) {
        var crc = new CRC32();
        crc.update(bytes, 0, bytes.length);
        return (long) bytes.length << Integer.SIZE | crc.getValue();
    }
}
