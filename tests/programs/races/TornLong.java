import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;

/** A releasing write of a long is whole, even if its halves are a float and an int (llvm-project 199592). */
public class TornLong {
    static final VarHandle PAIR;

    static {
        try {
            PAIR = MethodHandles.lookup().findVarHandle(TornLong.class, "pair", long.class);
        } catch (ReflectiveOperationException e) {
            throw new ExceptionInInitializerError(e);
        }
    }

    volatile long pair;

    void publish(float weight, int count) {
        PAIR.setRelease(this, (long) Float.floatToRawIntBits(weight) << 32 | count & 0xffff_ffffL);
    }

    boolean isWhole() {
        long seen = pair;
        return Float.intBitsToFloat((int) (seen >>> 32)) == (int) seen;
    }

    public static void main(String[] args) throws Exception {
        TornLong shared = new TornLong();
        int[] turn = {0};
        Runnable disturb = () -> {
            int count = turn[0]++ & 0xff;
            shared.publish(count, count);
        };
        Race.run(20_000, disturb, shared::isWhole);
    }
}
