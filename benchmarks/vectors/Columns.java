import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.ByteOrder;
import java.util.Random;
import jdk.incubator.vector.IntVector;
import jdk.incubator.vector.LongVector;
import jdk.incubator.vector.VectorMask;
import jdk.incubator.vector.VectorOperators;
import jdk.incubator.vector.VectorSpecies;

/** A query engine's operators, on columns in arrays and off the heap. */
final class Columns {
    private static final VectorSpecies<Integer> INTS = IntVector.SPECIES_PREFERRED;
    private static final VectorSpecies<Long> LONGS = LongVector.SPECIES_PREFERRED;
    private static final int ROWS = 4096;

    private static long filter(int[] column, int low, int high, int[] selected) {
        int count = 0;
        for (int i = 0; i < INTS.loopBound(column.length); i += INTS.length()) {
            IntVector values = IntVector.fromArray(INTS, column, i);
            VectorMask<Integer> passes = values.compare(VectorOperators.GE, low).and(values.lt(high));
            values.compress(passes).intoArray(selected, count);
            count += passes.trueCount();
        }
        return count * 31L + selected[count / 2];
    }

    private static long aggregate(MemorySegment column, long limit) {
        LongVector sum = LongVector.zero(LONGS), most = LongVector.broadcast(LONGS, Long.MIN_VALUE);
        for (long at = 0; at < column.byteSize(); at += LONGS.vectorByteSize()) {
            LongVector values = LongVector.fromMemorySegment(LONGS, column, at, ByteOrder.LITTLE_ENDIAN);
            sum = sum.add(values, values.lt(limit));
            most = most.max(values);
        }
        return sum.reduceLanes(VectorOperators.ADD) + most.reduceLanes(VectorOperators.MAX);
    }

    private static long decode(int[] codes, int[] dictionary, int[] out) {
        for (int i = 0; i < INTS.loopBound(codes.length); i += INTS.length()) {
            IntVector.fromArray(INTS, dictionary, 0, codes, i).intoArray(out, i);
        }
        return out[123];
    }

    private static IntVector mix(IntVector hash, int shift, int factor) {
        return hash.lanewise(VectorOperators.XOR, hash.lanewise(VectorOperators.LSHR, shift)).mul(factor);
    }

    private static long hash(int[] column, int[] out) {
        for (int i = 0; i < INTS.loopBound(column.length); i += INTS.length()) {
            IntVector hash = mix(mix(IntVector.fromArray(INTS, column, i), 16, 0x85ebca6b), 13, 0xc2b2ae35);
            hash.lanewise(VectorOperators.ROL, 7).and(1023).intoArray(out, i);
        }
        return out[321];
    }

    private static long runningSum(int[] column, int[] out) {
        int carry = 0;
        for (int i = 0; i < INTS.loopBound(column.length); i += INTS.length()) {
            IntVector sums = IntVector.fromArray(INTS, column, i);
            sums = sums.add(sums.unslice(1));
            sums = sums.add(sums.unslice(2));
            if (INTS.length() > 4) sums = sums.add(sums.unslice(4));
            if (INTS.length() > 8) sums = sums.add(sums.unslice(8));
            sums = sums.add(carry);
            sums.intoArray(out, i);
            carry = sums.lane(INTS.length() - 1);
        }
        return carry;
    }

    public static void main(String[] args) throws Exception {
        Random random = new Random(4);
        int[] column = random.ints(ROWS, 0, 1000).toArray(), dictionary = random.ints(1000).toArray();
        int[] out = new int[ROWS + INTS.length()];
        MemorySegment longs = Arena.global().allocateFrom(ValueLayout.JAVA_LONG, random.longs(ROWS, 0, 1L << 40).toArray());
        new Harness(200)
                .part("filter", () -> filter(column, 200, 700, out))
                .part("aggregate", () -> aggregate(longs, 1L << 39))
                .part("dictionary", () -> decode(column, dictionary, out))
                .part("hash", () -> hash(column, out))
                .part("running_sum", () -> runningSum(column, out))
                .run(args);
    }
}
