import java.util.ArrayList;
import java.util.List;

/** Works, then takes memory as fast as it can, and works on. The arguments are the seconds before and the megabytes. */
public final class Growth {
    private static final Plugin PLUGIN = new Plugin();
    private static final int CHUNK = 64 << 10;

    private Growth() {}

    private static void work(double seconds) {
        for (long end = System.nanoTime() + (long) (seconds * 1e9); System.nanoTime() < end; ) {
            if (PLUGIN.getAsInt() != Plugin.SUM) throw new AssertionError("a wrong sum");
        }
    }

    public static void main(String[] arguments) {
        work(Double.parseDouble(arguments[0]));
        List<byte[]> held = new ArrayList<>();
        while ((long) held.size() * CHUNK < Long.parseLong(arguments[1]) << 20) held.add(new byte[CHUNK]);
        work(2);
        if (held.contains(null)) throw new AssertionError();
    }
}
