import java.util.function.IntSupplier;

/** {@link Redeploy} loads this in a loader of its own. */
public final class Plugin implements IntSupplier {
    private static final byte[] DATA = new byte[4096];

    public Plugin() {}

    @Override
    public int getAsInt() {
        int sum = 0;
        for (byte each : DATA) sum += each * each;
        return sum;
    }
}
