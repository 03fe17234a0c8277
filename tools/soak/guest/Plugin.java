import java.util.Arrays;
import java.util.function.IntSupplier;

/** A loop that Lanner takes over. */
public final class Plugin implements IntSupplier {
    private static final int LENGTH = 1 << 15;
    static final int SUM = 9 * LENGTH;

    private final byte[] data = new byte[LENGTH];

    public Plugin() {
        Arrays.fill(data, (byte) 3);
    }

    @Override
    public int getAsInt() {
        int sum = 0;
        for (byte each : data) sum += each * each;
        return sum;
    }
}
