import java.io.IOException;
import jdk.incubator.vector.FloatVector;
import jdk.incubator.vector.IntVector;
import jdk.incubator.vector.VectorOperators;
import jdk.incubator.vector.VectorSpecies;

/** Mixes a constant vector that is a secret into numbers, until its input ends. */
public final class Keyed {
    private static final VectorSpecies<Integer> INTS = IntVector.SPECIES_128;
    private static final int PIN = Integer.parseInt(System.getProperty("pin"));
    private static final IntVector KEY = IntVector.broadcast(INTS, PIN).addIndex(1);

    private static volatile boolean hasEnded;

    static int mix(int[] numbers) {
        IntVector sums = IntVector.zero(INTS);
        for (int i = 0; i < numbers.length; i += INTS.length()) {
            sums = sums.add(IntVector.fromArray(INTS, numbers, i).lanewise(VectorOperators.XOR, KEY));
        }
        // The library's address differs from run to run.
        FloatVector ones = FloatVector.zero(FloatVector.SPECIES_128).lanewise(VectorOperators.EXP);
        return sums.reduceLanes(VectorOperators.ADD) + Math.round(ones.lane(0));
    }

    public static void main(String[] args) {
        Thread.ofPlatform().daemon().start(() -> {
            try {
                System.in.readAllBytes();
                hasEnded = true;
            } catch (IOException error) {
                throw new AssertionError(error);
            }
        });
        int[] numbers = new int[64];
        int expected = 1;
        for (int i = 0; i < numbers.length; i++) {
            numbers[i] = i * i;
            expected += numbers[i] ^ (PIN + i % INTS.length());
        }
        for (long round = 0; round < 20_000 || !hasEnded; round++) {
            if (mix(numbers) != expected) throw new AssertionError("round " + round);
        }
        System.out.println("done");
    }
}
