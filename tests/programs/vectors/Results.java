import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.HexFormat;

/** What a group of operations gave, each in a slot of its own. */
public final class Results {
    public static final int SLOT = 64;
    private static final int SLOTS = 128;

    public final byte[] bytes = new byte[SLOTS * SLOT];
    private final long[] scalars = new long[SLOTS];
    private final String[] names = new String[SLOTS];
    private final Class<?>[] types = new Class<?>[SLOTS];
    /** The API lets the functions of its library be this many units in the last place from those of `Math`. */
    public int tolerance;
    int count;

    /** Returns where the vector's bytes go. */
    public int next(String name, Class<?> type) {
        names[count] = name;
        types[count] = type;
        return SLOT * count++;
    }

    public void scalar(String name, long value) {
        scalars[count] = value;
        next(name, long.class);
    }

    Results copy() {
        Results copy = new Results();
        System.arraycopy(bytes, 0, copy.bytes, 0, bytes.length);
        System.arraycopy(scalars, 0, copy.scalars, 0, SLOTS);
        copy.count = count;
        return copy;
    }

    /** Null if there is none. All NaNs are alike. */
    String differenceFrom(Results expected) {
        if (count != expected.count) return count + " results, not " + expected.count;
        for (int slot = 0; slot < count; slot++) {
            if (scalars[slot] != expected.scalars[slot]) {
                return names[slot] + " in slot " + slot + " is " + scalars[slot] + ", not " + expected.scalars[slot];
            }
            int start = SLOT * slot, end = start + SLOT;
            if (!Arrays.equals(bytes, start, end, expected.bytes, start, end) && !isClose(expected, slot)) {
                return names[slot] + " in slot " + slot + " is " + HexFormat.of().formatHex(bytes, start, end) + ", not "
                        + HexFormat.of().formatHex(expected.bytes, start, end);
            }
        }
        return null;
    }

    private boolean isClose(Results expected, int slot) {
        if (types[slot] != float.class && types[slot] != double.class) return false;
        boolean isFloat = types[slot] == float.class;
        ByteBuffer mine = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
        ByteBuffer theirs = ByteBuffer.wrap(expected.bytes).order(ByteOrder.LITTLE_ENDIAN);
        for (int at = SLOT * slot; at < SLOT * slot + SLOT; at += isFloat ? 4 : 8) {
            double a = isFloat ? mine.getFloat(at) : mine.getDouble(at);
            double b = isFloat ? theirs.getFloat(at) : theirs.getDouble(at);
            double unit = isFloat ? Math.ulp((float) b) : Math.ulp(b);
            boolean isTolerated = tolerance > 0 && Double.isFinite(b) && Math.abs(a - b) <= tolerance * unit;
            if (Double.compare(a, b) != 0 && !isTolerated) return false;
        }
        return true;
    }
}
