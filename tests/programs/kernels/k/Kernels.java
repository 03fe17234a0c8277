package k;

import java.util.Arrays;

/** Methods that need no JVM. Most apply every operation to every pair of their edge values. */
public final class Kernels {
    private static final int[] CRC = new int[256];
    private static final double ROOT = Math.sqrt(2) + StrictMath.exp(0.5);
    private static final short[] STEPS = {3, -300, 30000};

    static {
        for (int n = 0; n < CRC.length; n++) {
            int c = n;
            for (int k = 0; k < 8; k++) c = (c & 1) != 0 ? 0xedb88320 ^ c >>> 1 : c >>> 1;
            CRC[n] = c;
        }
    }

    private Kernels() {}

    static final class TooBig extends IllegalStateException {
        private static final long serialVersionUID = 1;

        TooBig(String message) {
            super(message);
        }
    }

    /** Loops, division and array checks, in few enough parameters for every target. */
    static int quotients(int[] a, int n, int d) {
        int sum = 0;
        for (int i = 0; i < n; i++) {
            a[i] /= d - i;
            sum += a[i] % 7;
        }
        return sum;
    }

    static int[] ints(int[] values) {
        int[] out = new int[values.length * values.length * 16];
        int n = 0;
        for (int a : values) {
            for (int b : values) {
                for (int op = 0; op < 16; op++) out[n++] = ints(op, a, b);
            }
        }
        return out;
    }

    private static int ints(int op, int a, int b) {
        return switch (op) {
            case 0 -> b == 0 ? 0 : a / b;
            case 1 -> b == 0 ? 0 : a % b;
            case 2 -> a << b;
            case 3 -> a >> b;
            case 4 -> a >>> b;
            case 5 -> a * b + a / 7 - b % 10;
            case 6 -> (byte) a + (char) b + (short) (a - b);
            case 7 -> b == 0 ? 0 : Math.floorMod(a, b) ^ Math.floorDiv(a, b);
            case 8 -> b == 0 ? 0 : Integer.divideUnsigned(a, b) + Integer.remainderUnsigned(a, b);
            case 9 -> Math.abs(a) + Math.max(a, b) * Math.min(a, b);
            case 10 -> Integer.rotateLeft(a, b);
            case 11 -> Integer.reverse(a) + Integer.reverseBytes(b);
            case 12 -> Integer.bitCount(a) + 100 * Integer.numberOfLeadingZeros(b);
            case 13 -> Integer.numberOfTrailingZeros(a) + Integer.compareUnsigned(a, b);
            case 14 -> Float.floatToIntBits(a);
            default -> a + 1 > a ? 1 : 0;
        };
    }

    static long[] longs(long[] values) {
        long[] out = new long[0];
        for (long a : values) {
            for (long b : values) {
                long[] row = {
                    b == 0 ? 0 : a / b, b == 0 ? 0 : a % b, a << b, a >> b, a >>> b, a * b - a / 1000, (int) a,
                    Long.compare(a, b), Math.multiplyHigh(a, b), Long.numberOfLeadingZeros(a), Long.reverseBytes(b),
                    Float.floatToIntBits(a), Double.doubleToLongBits(a), b == 0 ? 0 : Long.divideUnsigned(a, b)
                };
                out = Arrays.copyOf(out, out.length + row.length);
                System.arraycopy(row, 0, out, out.length - row.length, row.length);
            }
        }
        return out;
    }

    static double[] doubles(double[] values) {
        double[] out = new double[values.length * values.length * 19];
        int n = 0;
        for (double a : values) {
            for (double b : values) {
                double[] row = {
                    a + b, a * b + a, a / b, a % b, -a, (int) a, (long) a, (float) a, (char) a, Math.min(a, b),
                    Math.max(a, b), (a < b ? 1 : 0) + (a >= b ? 2 : 0) + (a != b ? 4 : 0), Double.compare(a, b),
                    Math.sqrt(a), Math.floor(a), Math.ceil(a), Math.rint(a), Math.round(a), Math.fma(a, b, 1)
                };
                for (double result : row) out[n++] = result;
            }
        }
        return out;
    }

    static float[] floats(float[] values) {
        float[] out = new float[values.length * values.length * 8];
        int n = 0;
        for (float a : values) {
            for (float b : values) {
                float[] row = {a - b, a * b + a, a / b, a % b, (int) a, (long) a, Math.max(a, b), a <= b ? 1 : 0};
                for (float result : row) out[n++] = result;
            }
        }
        return out;
    }

    /** The JVM's `Math` may be an ulp away from `StrictMath`, so that is what is compared. */
    static double[] transcendental(double[] values) {
        double[] out = new double[values.length * 8];
        int n = 0;
        for (double a : values) {
            double[] row = {
                StrictMath.sin(a), StrictMath.cos(a), StrictMath.tan(a), StrictMath.exp(a), StrictMath.log(a),
                StrictMath.pow(a, 1.7), Math.atan2(a, 3), Math.hypot(a, ROOT)
            };
            for (double result : row) out[n++] = result;
        }
        return out;
    }

    /** A loop that vectorizes, and must stop with exactly the stores before the bad index. */
    static void scale(float[] to, float[] from, int offset, int n) {
        for (int i = 0; i < n; i++) to[i] = from[i + offset] * 0.5f;
    }

    static int crc(byte[] data) {
        assert data != null : "no data";
        int c = -1;
        for (byte b : data) c = CRC[(c ^ b) & 0xff] ^ c >>> 8;
        return ~c;
    }

    static short small(boolean z, byte b, char c, short s, boolean[] flags, char[] text, short[] shorts, int i, byte last) {
        flags[i] = !z;
        text[i] += c;
        shorts[i] = STEPS[i];
        return (short) (z ? b + c + s + last : last);
    }

    static char letter(char[] text, boolean upper) {
        return (char) (text.clone()[text.length - 1] - (upper ? 32 : 0));
    }

    static boolean even(int n) {
        return n == 0 || odd(n - 1);
    }

    private static boolean odd(int n) {
        return n != 0 && even(n - 1);
    }

    static long sort(long[] a) {
        sort(a, new long[a.length], 0, a.length);
        return a[a.length / 2];
    }

    private static void sort(long[] a, long[] spare, int from, int to) {
        if (to - from < 2) return;
        int middle = from + to >>> 1;
        sort(a, spare, from, middle);
        sort(a, spare, middle, to);
        for (int n = from, i = from, j = middle; n < to; n++) {
            spare[n] = j == to || i < middle && a[i] <= a[j] ? a[i++] : a[j++];
        }
        System.arraycopy(spare, from, a, from, to - from);
    }

    static int throwing(int how, int[] a) {
        a[0]++;
        return switch (how) {
            case 0 -> throw new IllegalArgumentException("bad " + how + " at " + a[1]++);
            case 1 -> throw new TooBig(String.format("%d of %s", a[0]--, a.length));
            case 2 -> Math.addExact(a[0], Integer.MAX_VALUE);
            case 3 -> new int[-a[0]].length;
            case 4 -> 1 / (a[0] - a[0]);
            default -> a[how];
        };
    }

    static int catching(int how, int[] a) {
        try {
            return throwing(how, a);
        } catch (IllegalStateException | ArithmeticException e) {
            return e instanceof TooBig ? -1 : -2;
        } catch (IndexOutOfBoundsException e) {
            return -3;
        }
    }

    /** Two arrays take turns, and a third lasts one round. */
    static long rounds(int n) {
        long[] old = new long[n];
        for (int round = 0; round < n; round++) {
            long[] next = new long[n];
            byte[] scratch = new byte[n + round];
            for (int i = 0; i < n; i++) next[i] = old[(i + 1) % n] * 31 + i + scratch[i]++ + scratch[i / 2];
            old = round % 3 == 1 ? old : next;
            if (old == next) next[0]++;
        }
        return old[0];
    }
}
