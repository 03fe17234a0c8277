import jdk.incubator.vector.FloatVector;

/** Multiplies a vector by an element of an array. */
public final class Scale {
    static void scale(float[] numbers, float[] factors, int which) {
        FloatVector.fromArray(FloatVector.SPECIES_256, numbers, 0).mul(factors[which]).intoArray(numbers, 0);
    }

    public static void main(String[] args) {
        float[] numbers = {1, 2, 3, 4, 5, 6, 7, 8}, factors = {2, 0.5f};
        for (int round = 0; round <= 40_000; round++) scale(numbers, factors, round & 1);
        System.out.println(numbers[7]);
    }
}
