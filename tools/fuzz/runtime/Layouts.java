package fuzz.runtime;

import static java.nio.ByteOrder.BIG_ENDIAN;
import static java.nio.ByteOrder.LITTLE_ENDIAN;

import java.lang.foreign.ValueLayout;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;

/** The constants through which programs access bytes as wider types. The emitter finds them by name. */
public final class Layouts {
    public static final VarHandle SHORT_HANDLE = view(short[].class, LITTLE_ENDIAN);
    public static final VarHandle CHAR_HANDLE = view(char[].class, LITTLE_ENDIAN);
    public static final VarHandle INT_HANDLE = view(int[].class, LITTLE_ENDIAN);
    public static final VarHandle LONG_HANDLE = view(long[].class, LITTLE_ENDIAN);
    public static final VarHandle FLOAT_HANDLE = view(float[].class, LITTLE_ENDIAN);
    public static final VarHandle DOUBLE_HANDLE = view(double[].class, LITTLE_ENDIAN);
    public static final VarHandle SHORT_BE_HANDLE = view(short[].class, BIG_ENDIAN);
    public static final VarHandle INT_BE_HANDLE = view(int[].class, BIG_ENDIAN);
    public static final VarHandle LONG_BE_HANDLE = view(long[].class, BIG_ENDIAN);

    public static final ValueLayout.OfByte BYTE = ValueLayout.JAVA_BYTE;
    public static final ValueLayout.OfShort SHORT = ValueLayout.JAVA_SHORT_UNALIGNED;
    public static final ValueLayout.OfChar CHAR = ValueLayout.JAVA_CHAR_UNALIGNED;
    public static final ValueLayout.OfInt INT = ValueLayout.JAVA_INT_UNALIGNED;
    public static final ValueLayout.OfLong LONG = ValueLayout.JAVA_LONG_UNALIGNED;
    public static final ValueLayout.OfFloat FLOAT = ValueLayout.JAVA_FLOAT_UNALIGNED;
    public static final ValueLayout.OfDouble DOUBLE = ValueLayout.JAVA_DOUBLE_UNALIGNED;
    public static final ValueLayout.OfShort SHORT_BE = SHORT.withOrder(BIG_ENDIAN);
    public static final ValueLayout.OfInt INT_BE = INT.withOrder(BIG_ENDIAN);
    public static final ValueLayout.OfLong LONG_BE = LONG.withOrder(BIG_ENDIAN);

    private Layouts() {}

    private static VarHandle view(Class<?> arrayType, ByteOrder order) {
        return MethodHandles.byteArrayViewVarHandle(arrayType, order);
    }
}
