import java.util.Arrays;
import jdk.incubator.vector.ByteVector;
import jdk.incubator.vector.DoubleVector;
import jdk.incubator.vector.FloatVector;
import jdk.incubator.vector.IntVector;
import jdk.incubator.vector.ShortVector;
import jdk.incubator.vector.VectorMask;
import jdk.incubator.vector.VectorOperators;
import jdk.incubator.vector.VectorShuffle;
import jdk.incubator.vector.VectorSpecies;

/** Compiled code leaves for the interpreter while it holds vectors, masks and shuffles of many sizes. */
public final class Leaving {
    private static final VectorSpecies<Float> FLOATS = FloatVector.SPECIES_PREFERRED;
    private static final float[] NUMBERS = new float[64];

    static class Step {
        int size() {
            return 1;
        }
    }

    /** Loading it breaks an assumption of the code. */
    static final class LongStep extends Step {
        @Override
        int size() {
            return 2;
        }
    }

    private static Step step = new Step();
    private static volatile boolean isSpinning, mayStop;

    static void opaqueLoad(boolean loads) throws ReflectiveOperationException {
        if (loads) step = (Step) Class.forName("Leaving$LongStep").getDeclaredConstructor().newInstance();
    }

    /** It leaves at a guard in the last step, in a call, or at a poll while it spins. */
    static String mix(int seed, int surprise, boolean loads, boolean spins) throws ReflectiveOperationException {
        FloatVector floats = FloatVector.fromArray(FLOATS, NUMBERS, seed & 31);
        IntVector wide = IntVector.broadcast(IntVector.SPECIES_512, seed).addIndex(3);
        ByteVector narrow = ByteVector.broadcast(ByteVector.SPECIES_64, (byte) seed).addIndex(1);
        DoubleVector single = DoubleVector.broadcast(DoubleVector.SPECIES_64, seed);
        VectorMask<Float> mask = floats.lt(3);
        VectorMask<Double> pair = DoubleVector.zero(DoubleVector.SPECIES_128).addIndex(1).lt(seed & 1);
        VectorShuffle<Short> shuffle = ShortVector.SPECIES_128.iotaShuffle(seed & 7, 1, true);
        for (int round = 0; round < 5; round += step.size()) {
            floats = floats.add(1.5f, mask);
            mask = mask.not();
            wide = wide.lanewise(VectorOperators.ROL, 5);
            narrow = narrow.mul((byte) 3);
            if (round == surprise) single = single.sqrt();
            opaqueLoad(loads);
            for (isSpinning = spins; spins && !mayStop; ) step.size();
        }
        if (seed < 20_000) return floats.lane(0) + wide.lane(9) + narrow.lane(7) + single.lane(0) == 0.25 ? "odd" : "";
        return Arrays.<Object>asList(floats, wide, narrow, single, mask, pair, shuffle).toString();
    }

    public static void main(String[] args) throws Exception {
        for (int i = 0; i < NUMBERS.length; i++) NUMBERS[i] = i % 7;
        boolean spins = args[0].equals("poll");
        mayStop = true;
        for (int seed = 0; seed < 20_000; seed++) mix(seed % 500 == 0 ? seed + 20_000 : seed, -1, false, spins);
        mayStop = !spins;
        isSpinning = false;
        Thread.ofPlatform().daemon().start(() -> {
            try {
                while (!isSpinning) Thread.sleep(1);
                Class.forName("Leaving$LongStep");
                mayStop = true;
            } catch (InterruptedException | ClassNotFoundException impossible) {
                throw new AssertionError(impossible);
            }
        });
        System.out.println(mix(20_011, args[0].equals("guard") ? 4 : -1, args[0].equals("call"), spins));
    }
}
