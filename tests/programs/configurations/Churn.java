import java.io.InputStream;
import java.lang.invoke.MethodHandles;
import java.lang.management.ManagementFactory;
import java.util.function.IntUnaryOperator;

/** Classes come, get hot and go, so that the VM reuses their addresses and their space in the code cache. */
final class Churn {
    static final int ROUNDS = 12;

    static final class Guest implements IntUnaryOperator {
        static final int ROUND = round;

        @Override
        public int applyAsInt(int x) {
            return x * ROUND + (getClass().isHidden() ? 1 : 0);
        }
    }

    static int round;

    static int host(IntUnaryOperator guest, int x) {
        return guest.applyAsInt(x);
    }

    static long visit(byte[] bytes) throws ReflectiveOperationException {
        Class<?> type = MethodHandles.lookup().defineHiddenClass(bytes, true).lookupClass();
        var guest = (IntUnaryOperator) type.getDeclaredConstructor().newInstance();
        long sum = 0;
        for (int i = 0; i < Workout.CALLS; i++) sum += host(guest, i);
        return sum;
    }

    public static void main(String[] args) throws Exception {
        try (InputStream in = ClassLoader.getSystemResourceAsStream("Churn$Guest.class")) {
            byte[] bytes = in.readAllBytes();
            for (round = 0; round < ROUNDS; round++) {
                System.out.println(visit(bytes));
                System.gc();
            }
        }
        System.out.println("unloaded " + (ManagementFactory.getClassLoadingMXBean().getUnloadedClassCount() >= ROUNDS / 2));
    }
}
