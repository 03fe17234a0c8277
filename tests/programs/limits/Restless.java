import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MutableCallSite;
import java.util.function.IntSupplier;

/** Does something else in each phase, for as many phases as it is told, and then holds still. */
public final class Restless {
    private static final int CALLS = 3000;
    private static final int KINDS = 6;
    private static final MutableCallSite SITE = new MutableCallSite(MethodHandles.constant(int.class, 0));
    private static final MethodHandle TARGET = SITE.dynamicInvoker();
    private static final int[] TABLE = {3, 1, 4, 1, 5, 9, 2, 6};

    /** Copied, so that there is always a receiver class that nobody has seen. */
    public static final class Receiver implements IntSupplier {
        public Receiver() {}

        @Override
        public int getAsInt() {
            return 7;
        }
    }

    private Restless() {}

    public static void main(String[] arguments) throws Throwable {
        int phases = Integer.parseInt(arguments[0]);
        boolean retargets = arguments[1].equals("retarget");
        IntSupplier receiver = new Receiver();
        long digest = 0;
        for (int phase = 0; phase < phases; phase++) {
            int turn = phase / KINDS;
            int kind = phase % KINDS;
            if (kind == 1) receiver = newReceiver();
            if (kind == 5 && retargets) SITE.setTarget(MethodHandles.constant(int.class, phase));
            for (int i = 0; i < CALLS; i++) {
                // Surprises are rare, so that a profile can go on calling them unlikely.
                int surprise = turn > 0 && i % 1000 == 999 ? kind : -1;
                int index = surprise == 4 ? TABLE.length + turn : i % TABLE.length;
                digest = 31 * digest + work(turn, surprise == 2 ? null : receiver, surprise == 3 ? 0 : 1 + i, index);
            }
        }
        // Long enough for HotSpot to ask again, if the last phase cost the method its code.
        for (int i = 0; i < 20 * CALLS; i++) digest = 31 * digest + work(0, receiver, 1, 0);
        System.out.println(digest);
    }

    private static IntSupplier newReceiver() throws Throwable {
        try (var file = Restless.class.getResourceAsStream("Restless$Receiver.class")) {
            Class<?> copy = MethodHandles.lookup().defineHiddenClass(file.readAllBytes(), true).lookupClass();
            return (IntSupplier) copy.getConstructor().newInstance();
        }
    }

    static int work(int mode, IntSupplier receiver, int divisor, int index) throws Throwable {
        int sum = (int) TARGET.invokeExact();
        switch (mode % 8) {
            case 0 -> sum += 11;
            case 1 -> sum ^= 13;
            case 2 -> sum *= 17;
            case 3 -> sum -= 19;
            case 4 -> sum <<= 2;
            case 5 -> sum |= 23;
            case 6 -> sum = -sum;
            default -> sum = ~sum;
        }
        if (mode == 9) sum += 29;
        try {
            sum += receiver.getAsInt();
            sum += quotient(1000, divisor);
            for (int i = 0; i <= index; i++) sum += TABLE[i];
        } catch (NullPointerException | IllegalStateException | ArrayIndexOutOfBoundsException error) {
            sum += error.getClass().getName().length();
        }
        return sum;
    }

    private static int quotient(int dividend, int divisor) {
        if (divisor == 0) throw new IllegalStateException();
        return dividend / divisor;
    }
}
