package fuzz.runtime;

/** The values at which arithmetic goes wrong. Programs get them as constants and as inputs. */
public final class Edges {
    public static final int[] INTS = {
        0, 1, -1, 2, -2, 31, 32, 33, 63, 64, 127, 128, -128, -129, 255, 256, 32_767, 32_768, -32_768, 65_535, 65_536,
        (1 << 24) + 1, 1 << 30, 0x55555555, Integer.MAX_VALUE, Integer.MAX_VALUE - 1, Integer.MAX_VALUE - 9,
        Integer.MIN_VALUE, Integer.MIN_VALUE + 1, Integer.MIN_VALUE + 9, 0, -1, Integer.MIN_VALUE, Integer.MAX_VALUE,
    };
    public static final long[] LONGS = {
        0, 1, -1, 2, 63, 64, 65, Integer.MAX_VALUE, Integer.MIN_VALUE, 1L << 31, 1L << 32, 0xffffffffL, -(1L << 32),
        (1L << 53) + 1, 1L << 62, 0x5555555555555555L, Long.MAX_VALUE, Long.MAX_VALUE - 1, Long.MAX_VALUE - 9,
        Long.MIN_VALUE, Long.MIN_VALUE + 1, Long.MIN_VALUE + 9, 0, -1, Long.MIN_VALUE,
    };
    public static final double[] DOUBLES = {
        0.0, -0.0, 1, -1, 2, 0.5, -0.5, 1.5, 2.5, 0.1, 0.49999999999999994, Double.NaN, Double.NaN,
        Double.POSITIVE_INFINITY, Double.NEGATIVE_INFINITY, Double.MIN_VALUE, Double.MIN_NORMAL, Double.MAX_VALUE,
        Float.MIN_VALUE, Float.MAX_VALUE, 0x1p24, 0x1p31, -0x1p31, 0x1p31 - 0.5, -0x1p31 - 1, 0x1p53, 0x1p63, -0x1p63,
    };

    private Edges() {}
}
