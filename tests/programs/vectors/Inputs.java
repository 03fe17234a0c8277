import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.reflect.Array;
import java.util.Random;
import java.util.function.Consumer;
import jdk.incubator.vector.VectorSpecies;

/** One set of operands for `Operations`, rich in the values at which arithmetic goes wrong. */
public final class Inputs {
    /** The arrays hold several of the longest vectors, and end within one. */
    public static final int LENGTH = 203;

    private static final double[] ODD_FLOATS = {
        Double.NaN, 0.0, -0.0, Double.POSITIVE_INFINITY, Double.NEGATIVE_INFINITY, Double.MIN_VALUE, Float.MIN_VALUE,
        Float.MAX_VALUE, 0x1p31, -0x1p31, 0x1p63, -0x1p63, 0x1p31 - 1, 0.5, -1.5, 300.7, -40000.2, 0x1p32 + 3,
    };

    public final Object first, second, third;
    /** No lane is zero. */
    public final Object divisors;
    /** Their sums and products are exact in any order. */
    public final Object exact;
    public final Object scratch;
    public final boolean[] flags = new boolean[LENGTH], moreFlags = new boolean[LENGTH];
    public final char[] chars = new char[LENGTH];
    public final int[] map = new int[LENGTH];
    public final MemorySegment onHeap, offHeap, scratchSegment;
    public final long bits, moreBits;
    public final int count, lane, offset;
    public final Results results = new Results();
    public Object escaped;

    Inputs(VectorSpecies<?> species, int seed) {
        Random random = new Random(31L * seed + 7);
        Class<?> type = species.elementType();
        first = numbers(type, random, seed % 4);
        second = numbers(type, random, seed % 4);
        third = numbers(type, random, seed % 4);
        divisors = Array.newInstance(type, LENGTH);
        exact = Array.newInstance(type, LENGTH);
        scratch = Array.newInstance(type, LENGTH);
        byte[] bytes = new byte[8 * LENGTH];
        random.nextBytes(bytes);
        for (int i = 0; i < LENGTH; i++) {
            Array.setByte(divisors, i, (byte) (random.nextBoolean() ? -1 : random.nextInt() | 1));
            Array.setByte(exact, i, (byte) (random.nextInt(5) - 2));
            if (random.nextInt(4) == 0) Array.set(second, i, Array.get(first, i));
            flags[i] = random.nextBoolean();
            chars[i] = (char) random.nextInt();
            map[i] = random.nextInt(LENGTH - 8);
        }
        if (seed % 8 == 5 && type == float.class) Array.setFloat(exact, 0, Float.NaN);
        if (seed % 8 == 5 && type == double.class) Array.setDouble(exact, 0, Double.NaN);
        onHeap = MemorySegment.ofArray(bytes);
        offHeap = Arena.ofAuto().allocateFrom(ValueLayout.JAVA_BYTE, bytes);
        scratchSegment = Arena.ofAuto().allocate(bytes.length);
        bits = seed % 6 == 0 ? -1 : seed % 6 == 1 ? 0 : random.nextLong();
        moreBits = seed % 5 == 0 ? bits : random.nextLong();
        count = random.nextInt(200) - 100;
        lane = seed % species.length();
        offset = random.nextInt(8);
    }

    private static Object numbers(Class<?> type, Random random, int oddness) {
        Object array = Array.newInstance(type, LENGTH);
        for (int i = 0; i < LENGTH; i++) {
            boolean isOdd = random.nextInt(4) < oddness;
            double real = isOdd ? ODD_FLOATS[random.nextInt(ODD_FLOATS.length)] : random.nextGaussian() * 20;
            int width = type == byte.class ? 8 : type == short.class ? 16 : type == int.class ? 32 : 64;
            long integer = !isOdd ? random.nextLong() >> random.nextInt(64)
                    : (random.nextBoolean() ? 1L << width - 1 : 0) + random.nextInt(3) - 1;
            if (type == byte.class) Array.setByte(array, i, (byte) integer);
            else if (type == short.class) Array.setShort(array, i, (short) integer);
            else if (type == int.class) Array.setInt(array, i, (int) integer);
            else if (type == long.class) Array.setLong(array, i, integer);
            else if (type == float.class) Array.setFloat(array, i, (float) real);
            else Array.setDouble(array, i, real);
        }
        return array;
    }

    Results run(Consumer<Inputs> code) {
        results.count = 0;
        System.arraycopy(third, 0, scratch, 0, LENGTH);
        System.arraycopy(flags, 0, moreFlags, 0, LENGTH);
        scratchSegment.copyFrom(offHeap);
        code.accept(this);
        return results;
    }
}
