import static java.nio.ByteOrder.BIG_ENDIAN;
import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static jdk.incubator.vector.VectorOperators.*;

import java.lang.foreign.MemorySegment;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Supplier;
import jdk.incubator.vector.ByteVector;
import jdk.incubator.vector.DoubleVector;
import jdk.incubator.vector.FloatVector;
import jdk.incubator.vector.IntVector;
import jdk.incubator.vector.LongVector;
import jdk.incubator.vector.ShortVector;
import jdk.incubator.vector.Vector;
import jdk.incubator.vector.VectorMask;
import jdk.incubator.vector.VectorShape;
import jdk.incubator.vector.VectorShuffle;
import jdk.incubator.vector.VectorSpecies;

/**
 * Every operation of the Vector API, in groups. Each species has a copy of this class, in which it is a constant. The
 * methods named `test…` are compiled, and the others are inlined into them.
 */
@SuppressWarnings("unchecked")
public final class Operations implements Supplier<Map<String, Consumer<Inputs>>> {
    private static final VectorSpecies<Object> S = (VectorSpecies<Object>) Compare.species;
    private static final Class<?> TYPE = S.elementType();
    private static final int LANES = S.length();
    private static final boolean IS_FLOAT = TYPE == float.class || TYPE == double.class;
    private static final VectorShape OTHER_SHAPE =
            S.vectorBitSize() == 128 ? VectorShape.S_256_BIT : VectorShape.S_128_BIT;
    private static final VectorSpecies<Object> OTHER = S.withShape(OTHER_SHAPE);
    private static final VectorSpecies<?> BYTES = S.withLanes(byte.class), SHORTS = S.withLanes(short.class),
            INTS = S.withLanes(int.class), LONGS = S.withLanes(long.class), FLOATS = S.withLanes(float.class),
            DOUBLES = S.withLanes(double.class), OTHER_SHORTS = OTHER.withLanes(short.class),
            OTHER_INTS = OTHER.withLanes(int.class), OTHER_DOUBLES = OTHER.withLanes(double.class);
    private static final Class<?> TWIN_TYPE = TYPE == int.class ? float.class : TYPE == float.class ? int.class
            : TYPE == long.class ? double.class : TYPE == double.class ? long.class : TYPE;
    private static final VectorSpecies<?> TWIN = S.withLanes(TWIN_TYPE);
    private static final VectorShuffle<Object> REVERSED = S.shuffleFromOp(lane -> LANES - 1 - lane);
    private static final VectorMask<Object> EVEN = VectorMask.fromLong(S, 0x5555555555555555L);
    private static final Vector<Object> SEVENS = S.broadcast(7);

    @Override
    public Map<String, Consumer<Inputs>> get() {
        Map<String, Consumer<Inputs>> groups = new LinkedHashMap<>();
        groups.put("arithmetic", Operations::testArithmetic);
        groups.put("comparisons", Operations::testComparisons);
        groups.put("reductions", Operations::testReductions);
        groups.put("masks", Operations::testMasks);
        groups.put("lanes", Operations::testLanes);
        groups.put("shuffles", Operations::testShuffles);
        groups.put("slices", Operations::testSlices);
        groups.put("casts", Operations::testCasts);
        groups.put("reshapes", Operations::testReshapes);
        groups.put("arrays", Operations::testArrays);
        groups.put("maps", Operations::testMaps);
        groups.put("segments", Operations::testSegments);
        groups.put("loops", Operations::testLoops);
        groups.put("escapes boxed", Operations::testEscapes);
        groups.put("bounds boxed", Operations::testBounds);
        if (IS_FLOAT) {
            groups.put("floats", Operations::testFloats);
            boolean hasLibrary = LANES > 1 && S.vectorBitSize() <= VectorShape.preferredShape().vectorBitSize();
            groups.put(hasLibrary ? "library" : "library boxed", Operations::testLibrary);
        } else {
            groups.put("bits", Operations::testBits);
            groups.put("shifts", Operations::testShifts);
        }
        return groups;
    }

    static void testArithmetic(Inputs in) {
        Vector<Object> a = load(in.first), b = load(in.second);
        VectorMask<Object> m = mask(in.bits);
        unary(in, NEG, a, m);
        unary(in, ABS, a, m);
        binary(in, ADD, a, b, m);
        binary(in, SUB, a, b, m);
        binary(in, MUL, a, b, m);
        binary(in, MIN, a, b, m);
        binary(in, MAX, a, b, m);
        binary(in, FIRST_NONZERO, a, b, m);
        binary(in, DIV, a, IS_FLOAT ? b : load(in.divisors), m);
        keep(in, "blend", a.blend(b, m));
        keep(in, "addIndex", a.addIndex(1).addIndex(-2));
        keep(in, "broadcast", S.broadcast(in.count).add(S.zero()).add(SEVENS));
    }

    static void testFloats(Inputs in) {
        Vector<Object> a = load(in.first), b = load(in.second), c = load(in.third);
        VectorMask<Object> m = mask(in.bits);
        unary(in, SQRT, a, m);
        keep(in, "fma", a.lanewise(FMA, b, c));
        keep(in, "masked fma", a.lanewise(FMA, b, c, m));
        keep(in, "is NaN", a.test(IS_NAN));
        keep(in, "is finite", a.test(IS_FINITE, m));
        keep(in, "is infinite", a.test(IS_INFINITE));
    }

    static void testLibrary(Inputs in) {
        Vector<Object> a = load(in.first), b = load(in.second);
        VectorMask<Object> m = mask(in.bits);
        in.results.tolerance = 3;
        unary(in, SIN, a, m);
        keep(in, "cos", a.lanewise(COS));
        keep(in, "tan", a.lanewise(TAN));
        keep(in, "asin", a.lanewise(ASIN));
        keep(in, "acos", a.lanewise(ACOS));
        keep(in, "atan", a.lanewise(ATAN));
        keep(in, "sinh", a.lanewise(SINH));
        keep(in, "cosh", a.lanewise(COSH));
        keep(in, "tanh", a.lanewise(TANH));
        keep(in, "exp", a.lanewise(EXP));
        keep(in, "expm1", a.lanewise(EXPM1));
        keep(in, "log", a.lanewise(LOG));
        keep(in, "log10", a.lanewise(LOG10));
        keep(in, "log1p", a.lanewise(LOG1P));
        keep(in, "cbrt", a.lanewise(CBRT));
        binary(in, ATAN2, a, b, m);
        keep(in, "hypot", a.lanewise(HYPOT, b));
        // The JDK has this one in its library only at that width.
        if (S.vectorBitSize() == 512) keep(in, "pow", a.abs().lanewise(POW, b));
    }

    static void testBits(Inputs in) {
        Vector<Object> a = load(in.first), b = load(in.second), c = load(in.third);
        VectorMask<Object> m = mask(in.bits);
        unary(in, NOT, a, m);
        unary(in, ZOMO, a, m);
        unary(in, BIT_COUNT, a, m);
        unary(in, LEADING_ZEROS_COUNT, a, m);
        unary(in, TRAILING_ZEROS_COUNT, a, m);
        unary(in, REVERSE, a, m);
        unary(in, REVERSE_BYTES, a, m);
        binary(in, AND, a, b, m);
        binary(in, AND_NOT, a, b, m);
        binary(in, OR, a, b, m);
        binary(in, XOR, a, b, m);
        keep(in, "bitwise blend", a.lanewise(BITWISE_BLEND, b, c, m));
        if (S.elementSize() >= 32) {
            binary(in, COMPRESS_BITS, a, b, m);
            binary(in, EXPAND_BITS, a, b, m);
        }
    }

    static void testShifts(Inputs in) {
        Vector<Object> a = load(in.first), b = load(in.second);
        VectorMask<Object> m = mask(in.bits);
        shift(in, LSHL, a, b, m);
        shift(in, ASHR, a, b, m);
        shift(in, LSHR, a, b, m);
        shift(in, ROL, a, b, m);
        shift(in, ROR, a, b, m);
        binary(in, UMIN, a, b, m);
        binary(in, UMAX, a, b, m);
        binary(in, SADD, a, b, m);
        binary(in, SSUB, a, b, m);
        binary(in, SUADD, a, b, m);
        binary(in, SUSUB, a, b, m);
    }

    static void testComparisons(Inputs in) {
        Vector<Object> a = load(in.first), b = load(in.second);
        VectorMask<Object> m = mask(in.bits);
        compare(in, EQ, a, b, m);
        compare(in, NE, a, b, m);
        compare(in, LT, a, b, m);
        compare(in, LE, a, b, m);
        compare(in, GT, a, b, m);
        compare(in, GE, a, b, m);
        keep(in, "is default", a.test(IS_DEFAULT));
        keep(in, "is negative", a.test(IS_NEGATIVE, m));
        if (!IS_FLOAT) {
            compare(in, ULT, a, b, m);
            compare(in, ULE, a, b, m);
            compare(in, UGT, a, b, m);
            compare(in, UGE, a, b, m);
        }
    }

    static void testReductions(Inputs in) {
        Vector<Object> a = load(in.first), inAnyOrder = IS_FLOAT ? load(in.exact) : a;
        VectorMask<Object> m = mask(in.bits);
        reduce(in, ADD, inAnyOrder, m);
        reduce(in, MUL, inAnyOrder, m);
        reduce(in, MIN, a, m);
        reduce(in, MAX, a, m);
        reduce(in, FIRST_NONZERO, a, m);
        if (IS_FLOAT) {
            reduce(in, ADD, S.zero().neg(), m);
        } else {
            reduce(in, AND, a, m);
            reduce(in, OR, a, m);
            reduce(in, XOR, a, m);
        }
    }

    static void testMasks(Inputs in) {
        VectorMask<Object> m = mask(in.bits), n = mask(in.moreBits), loaded = S.loadMask(in.flags, in.offset);
        keep(in, "and", m.and(n));
        keep(in, "or", m.or(loaded));
        keep(in, "xor", m.xor(EVEN));
        keep(in, "and not", m.andNot(n));
        keep(in, "eq", m.eq(n).not());
        keep(in, "all", S.maskAll(in.flags[0]));
        keep(in, "compress", m.compress());
        keep(in, "cast", m.cast(TWIN));
        keep(in, "to vector", m.toVector());
        keep(in, "in range", m.indexInRange(in.lane - in.offset, LANES - 1));
        keep(in, "in long range", S.indexInRange((long) in.count, (long) in.count + in.lane));
        in.results.scalar("any and all", (m.anyTrue() ? 1 : 0) + (m.allTrue() ? 2 : 0));
        in.results.scalar("count", m.trueCount());
        in.results.scalar("first", m.firstTrue());
        in.results.scalar("last", m.lastTrue());
        in.results.scalar("lane", m.laneIsSet(in.lane) ? 1 : 0);
        n.intoArray(in.moreFlags, in.offset);
        keep(in, "stored", VectorMask.fromArray(S, in.moreFlags, 0));
    }

    static void testLanes(Inputs in) {
        Vector<Object> a = load(in.first), b = load(in.second);
        keep(in, "last to first", moveLane(a, LANES - 1, b, 0));
        keep(in, "any lane", moveLane(a, in.lane, b, LANES - 1 - in.lane));
        keep(in, "compress", a.compress(mask(in.bits)));
        keep(in, "expand", a.expand(mask(in.bits)));
    }

    static void testShuffles(Inputs in) {
        Vector<Object> a = load(in.first), b = load(in.second), indices = load(in.third);
        VectorMask<Object> m = mask(in.bits);
        VectorShuffle<Object> shuffle = indices.toShuffle();
        keep(in, "constant", a.rearrange(REVERSED));
        keep(in, "rearrange", a.rearrange(shuffle));
        keep(in, "masked rearrange", a.rearrange(shuffle, m));
        keep(in, "rearrange two", a.rearrange(shuffle, b));
        keep(in, "select", indices.selectFrom(a));
        keep(in, "masked select", indices.selectFrom(a, m));
        keep(in, "select from two", indices.selectFrom(a, b));
        keep(in, "iota", S.iotaShuffle(in.lane, 1, false).toVector());
        keep(in, "wrapped", shuffle.wrapIndexes().rearrange(REVERSED).cast(TWIN).toVector());
        keep(in, "valid", shuffle.laneIsValid());
        in.results.scalar("source", shuffle.laneSource(0));
    }

    static void testSlices(Inputs in) {
        Vector<Object> a = load(in.first), b = load(in.second);
        keep(in, "slice", a.slice(in.lane));
        keep(in, "slice two", a.slice(1, b));
        keep(in, "masked slice", a.slice(in.lane, b, mask(in.bits)));
        keep(in, "unslice", a.unslice(in.lane));
        keep(in, "masked unslice", a.unslice(1, b, 1, mask(in.bits)));
    }

    static void testCasts(Inputs in) {
        Vector<Object> a = load(in.first);
        cast(in, a, BYTES);
        cast(in, a, SHORTS);
        cast(in, a, INTS);
        cast(in, a, LONGS);
        cast(in, a, FLOATS);
        cast(in, a, DOUBLES);
        if ((Object) a instanceof ByteVector bytes) {
            keep(in, "zero extend", bytes.convert(ZERO_EXTEND_B2S, 1));
            keep(in, "zero extend", bytes.convert(ZERO_EXTEND_B2L, 0));
        } else if ((Object) a instanceof ShortVector shorts) {
            keep(in, "zero extend", shorts.convert(ZERO_EXTEND_S2I, 0));
        } else if ((Object) a instanceof IntVector ints) {
            keep(in, "zero extend", ints.convert(ZERO_EXTEND_I2L, 1));
        }
    }

    static void testReshapes(Inputs in) {
        Vector<Object> a = load(in.first);
        int part = S.vectorBitSize() > OTHER.vectorBitSize() ? 1 : -1;
        keep(in, "as shorts", a.reinterpretAsShorts());
        keep(in, "as longs", a.reinterpretAsLongs().add(1));
        keep(in, "as floats", a.reinterpretAsFloats().reinterpretAsInts());
        keep(in, "other shape", a.reinterpretShape(OTHER, 0));
        keep(in, "other part", a.reinterpretShape(OTHER_INTS, part));
        keep(in, "cast shape", a.castShape(OTHER, part));
        cast(in, a, OTHER_SHORTS);
        cast(in, a, OTHER_DOUBLES);
    }

    static void testArrays(Inputs in) {
        Vector<Object> a = S.fromArray(in.first, in.offset);
        VectorMask<Object> m = mask(in.bits);
        int last = Inputs.LENGTH - in.lane - 1, beforeFirst = -in.lane;
        keep(in, "masked", load(in.first, in.offset, m));
        keep(in, "at the end", load(in.first, last, m.indexInRange(last, Inputs.LENGTH)));
        keep(in, "at the start", load(in.first, beforeFirst, m.indexInRange(beforeFirst, Inputs.LENGTH)));
        store(a, in.scratch, in.offset, m);
        store(a, in.scratch, last, m.indexInRange(last, Inputs.LENGTH));
        keep(in, "stored", S.fromArray(in.scratch, 0));
        keep(in, "stored at the end", S.fromArray(in.scratch, Inputs.LENGTH - LANES));
        if ((Object) a instanceof ByteVector bytes) {
            bytes.intoBooleanArray(in.moreFlags, in.offset, m.cast(bytes.species()));
            keep(in, "booleans", ByteVector.fromBooleanArray(bytes.species(), in.moreFlags, 0));
        } else if ((Object) a instanceof ShortVector shorts) {
            char before = in.chars[70];
            shorts.intoCharArray(in.chars, 70);
            in.results.scalar("char", in.chars[70]);
            in.chars[70] = before;
            keep(in, "chars", ShortVector.fromCharArray(shorts.species(), in.chars, 1, m.cast(shorts.species())));
        }
    }

    static void testMaps(Inputs in) {
        keep(in, "gather", gather(in, S.maskAll(true)));
        keep(in, "masked gather", gather(in, mask(in.bits)));
        // The JDK scatters bytes and shorts in Java.
        if (S.elementSize() < 32) return;
        scatter(in, load(in.second), mask(in.bits));
        for (int at = 0; at + LANES <= Inputs.LENGTH && at < 100 * LANES; at += LANES) {
            keep(in, "scattered", S.fromArray(in.scratch, at));
        }
    }

    static void testSegments(Inputs in) {
        VectorMask<Object> m = mask(in.bits);
        int size = S.elementSize() / 8;
        long last = in.offHeap.byteSize() - size * (in.lane + 1L);
        VectorMask<Object> inside = m.indexInRange(0, in.lane + 1);
        Vector<Object> a = S.fromMemorySegment(in.offHeap, in.offset, LITTLE_ENDIAN);
        keep(in, "native", a.reinterpretAsBytes());
        keep(in, "heap", S.fromMemorySegment(in.onHeap, in.offset, BIG_ENDIAN).reinterpretAsBytes());
        keep(in, "masked", read(in.offHeap, 3, m).reinterpretAsBytes());
        keep(in, "at the end", read(in.offHeap, last, inside).reinterpretAsBytes());
        a.intoMemorySegment(in.scratchSegment, 100, BIG_ENDIAN);
        a.intoMemorySegment(in.scratchSegment, last, LITTLE_ENDIAN, inside);
        keep(in, "stored", S.fromMemorySegment(in.scratchSegment, 100, LITTLE_ENDIAN).reinterpretAsBytes());
        long end = in.offHeap.byteSize() - S.vectorByteSize();
        keep(in, "stored at the end", S.fromMemorySegment(in.scratchSegment, end, LITTLE_ENDIAN).reinterpretAsBytes());
    }

    record Extremes(Vector<Object> least, Vector<Object> most) {}

    /** Vectors, masks and shuffles go around loops, through merges, and through a record. */
    static void testLoops(Inputs in) {
        Extremes extremes = new Extremes(SEVENS, S.zero());
        Vector<Object> previous = S.zero(), sum = SEVENS;
        VectorMask<Object> rose = EVEN;
        VectorShuffle<Object> order = REVERSED;
        for (int at = 0; at < 3; at++) {
            Vector<Object> next = S.fromArray(in.first, at * LANES);
            if (in.flags[at]) {
                sum = sum.add(next.rearrange(order));
                order = order.rearrange(REVERSED);
            } else {
                rose = rose.xor(next.lt(previous));
            }
            extremes = new Extremes(extremes.least().min(next), extremes.most().max(next));
            previous = next;
        }
        keep(in, "least", extremes.least());
        keep(in, "most", extremes.most());
        keep(in, "sum", sum);
        keep(in, "rose", rose);
    }

    static void testEscapes(Inputs in) {
        Vector<Object> a = load(in.first).neg(), kept = null;
        VectorMask<Object> m = a.lt(load(in.second));
        for (int at = 0; at < 3; at++) {
            if (in.flags[at]) kept = a;
            a = a.add(SEVENS);
        }
        if (kept != null) keep(in, "perhaps null", kept);
        in.escaped = a;
        keep(in, "vector", opaqueRead(in).check(S).neg());
        in.escaped = new Object[] {m, a.toShuffle()};
        keep(in, "mask", (VectorMask<Object>) opaqueParts(in)[0]);
        keep(in, "shuffle", ((VectorShuffle<Object>) opaqueParts(in)[1]).toVector());
        in.results.scalar("text", m.toString().hashCode());
        if (!IS_FLOAT) in.results.scalar("unsigned", a.reduceLanesToLong(UMIN) + a.reduceLanesToLong(UMAX, m));
    }

    /** Most accesses are in bounds, so that the others meet compiled code. */
    static void testBounds(Inputs in) {
        int[] offsets = {-1, Inputs.LENGTH - LANES + 1, Inputs.LENGTH - LANES, Integer.MAX_VALUE, 0, 1, 2, 3};
        int at = offsets[in.offset];
        Vector<Object> a = load(in.first).neg();
        for (int kind = 0; kind < 5; kind++) {
            try {
                switch (kind) {
                    case 0 -> a = a.add(S.fromArray(in.second, at));
                    case 1 -> a = a.add(load(in.second, at, mask(in.bits)));
                    case 2 -> store(a, in.scratch, at, mask(in.moreBits));
                    case 3 -> a.intoMemorySegment(in.scratchSegment, 8L * at + 7 * LANES, LITTLE_ENDIAN);
                    default -> a = a.div(load(in.exact), mask(in.bits & 1));
                }
            } catch (IndexOutOfBoundsException | ArithmeticException expected) {
                in.results.scalar("thrown", kind);
            }
        }
        keep(in, "after", a);
        keep(in, "untouched", S.fromArray(in.scratch, Inputs.LENGTH - LANES));
    }

    private static Vector<?> opaqueRead(Inputs in) {
        return (Vector<?>) in.escaped;
    }

    private static Object[] opaqueParts(Inputs in) {
        return (Object[]) in.escaped;
    }

    private static Vector<Object> load(Object array) {
        return S.fromArray(array, 0);
    }

    private static VectorMask<Object> mask(long bits) {
        return VectorMask.fromLong(S, bits);
    }

    private static void keep(Inputs in, String name, Vector<?> vector) {
        vector.reinterpretAsBytes().intoArray(in.results.bytes, in.results.next(name, vector.elementType()));
    }

    private static void keep(Inputs in, String name, VectorMask<?> mask) {
        in.results.scalar(name, mask.toLong());
    }

    private static void unary(Inputs in, Unary op, Vector<Object> a, VectorMask<Object> m) {
        keep(in, op.name(), a.lanewise(op));
        keep(in, op.name(), a.lanewise(op, m));
    }

    private static void binary(Inputs in, Binary op, Vector<Object> a, Vector<Object> b, VectorMask<Object> m) {
        keep(in, op.name(), a.lanewise(op, b));
        keep(in, op.name(), a.lanewise(op, b, m));
    }

    private static void shift(Inputs in, Binary op, Vector<Object> a, Vector<Object> b, VectorMask<Object> m) {
        binary(in, op, a, b, m);
        keep(in, op.name(), a.lanewise(op, 3));
        keep(in, op.name(), a.lanewise(op, in.count, m));
    }

    private static void compare(Inputs in, Comparison op, Vector<Object> a, Vector<Object> b, VectorMask<Object> m) {
        keep(in, op.name(), a.compare(op, b));
        keep(in, op.name(), a.compare(op, b, m));
    }

    private static void cast(Inputs in, Vector<Object> a, VectorSpecies<?> to) {
        keep(in, "cast", a.castShape(to, 0));
    }

    // The rest differ for each type of element.

    private static void reduce(Inputs in, Associative op, Vector<?> a, VectorMask<?> m) {
        if (a instanceof FloatVector floats) {
            in.results.scalar(op.name(), Float.floatToIntBits(floats.reduceLanes(op)));
            in.results.scalar(op.name(), Float.floatToIntBits(floats.reduceLanes(op, (VectorMask<Float>) m)));
        } else if (a instanceof DoubleVector doubles) {
            in.results.scalar(op.name(), Double.doubleToLongBits(doubles.reduceLanes(op)));
            in.results.scalar(op.name(), Double.doubleToLongBits(doubles.reduceLanes(op, (VectorMask<Double>) m)));
        } else {
            in.results.scalar(op.name(), a.reduceLanesToLong(op));
            in.results.scalar(op.name(), ((Vector<Object>) a).reduceLanesToLong(op, (VectorMask<Object>) m));
        }
    }

    private static Vector<?> moveLane(Vector<?> from, int source, Vector<?> to, int target) {
        if (from instanceof ByteVector v) return ((ByteVector) to).withLane(target, v.lane(source));
        if (from instanceof ShortVector v) return ((ShortVector) to).withLane(target, v.lane(source));
        if (from instanceof IntVector v) return ((IntVector) to).withLane(target, v.lane(source));
        if (from instanceof LongVector v) return ((LongVector) to).withLane(target, v.lane(source));
        if (from instanceof FloatVector v) return ((FloatVector) to).withLane(target, v.lane(source));
        return ((DoubleVector) to).withLane(target, ((DoubleVector) from).lane(source));
    }

    private static <E> VectorSpecies<E> species() {
        return (VectorSpecies<E>) S;
    }

    private static <E> VectorMask<E> typed(VectorMask<?> mask) {
        return (VectorMask<E>) mask;
    }

    private static Vector<Object> load(Object array, int at, VectorMask<?> m) {
        Vector<?> loaded;
        if (TYPE == byte.class) loaded = ByteVector.fromArray(species(), (byte[]) array, at, typed(m));
        else if (TYPE == short.class) loaded = ShortVector.fromArray(species(), (short[]) array, at, typed(m));
        else if (TYPE == int.class) loaded = IntVector.fromArray(species(), (int[]) array, at, typed(m));
        else if (TYPE == long.class) loaded = LongVector.fromArray(species(), (long[]) array, at, typed(m));
        else if (TYPE == float.class) loaded = FloatVector.fromArray(species(), (float[]) array, at, typed(m));
        else loaded = DoubleVector.fromArray(species(), (double[]) array, at, typed(m));
        return (Vector<Object>) loaded;
    }

    private static Vector<?> read(MemorySegment from, long at, VectorMask<?> m) {
        if (TYPE == byte.class) return ByteVector.fromMemorySegment(species(), from, at, LITTLE_ENDIAN, typed(m));
        if (TYPE == short.class) return ShortVector.fromMemorySegment(species(), from, at, LITTLE_ENDIAN, typed(m));
        if (TYPE == int.class) return IntVector.fromMemorySegment(species(), from, at, LITTLE_ENDIAN, typed(m));
        if (TYPE == long.class) return LongVector.fromMemorySegment(species(), from, at, LITTLE_ENDIAN, typed(m));
        if (TYPE == float.class) return FloatVector.fromMemorySegment(species(), from, at, LITTLE_ENDIAN, typed(m));
        return DoubleVector.fromMemorySegment(species(), from, at, LITTLE_ENDIAN, typed(m));
    }

    private static void store(Vector<?> a, Object array, int at, VectorMask<?> m) {
        if (a instanceof ByteVector v) v.intoArray((byte[]) array, at, typed(m));
        else if (a instanceof ShortVector v) v.intoArray((short[]) array, at, typed(m));
        else if (a instanceof IntVector v) v.intoArray((int[]) array, at, typed(m));
        else if (a instanceof LongVector v) v.intoArray((long[]) array, at, typed(m));
        else if (a instanceof FloatVector v) v.intoArray((float[]) array, at, typed(m));
        else ((DoubleVector) a).intoArray((double[]) array, at, typed(m));
    }

    private static Vector<?> gather(Inputs in, VectorMask<?> m) {
        Object array = in.first;
        int at = in.offset;
        if (TYPE == byte.class) return ByteVector.fromArray(species(), (byte[]) array, at, in.map, 1, typed(m));
        if (TYPE == short.class) return ShortVector.fromArray(species(), (short[]) array, at, in.map, 1, typed(m));
        if (TYPE == int.class) return IntVector.fromArray(species(), (int[]) array, at, in.map, 1, typed(m));
        if (TYPE == long.class) return LongVector.fromArray(species(), (long[]) array, at, in.map, 1, typed(m));
        if (TYPE == float.class) return FloatVector.fromArray(species(), (float[]) array, at, in.map, 1, typed(m));
        return DoubleVector.fromArray(species(), (double[]) array, at, in.map, 1, typed(m));
    }

    private static void scatter(Inputs in, Vector<?> a, VectorMask<?> m) {
        if (a instanceof IntVector v) v.intoArray((int[]) in.scratch, in.offset, in.map, 2, typed(m));
        else if (a instanceof LongVector v) v.intoArray((long[]) in.scratch, in.offset, in.map, 2, typed(m));
        else if (a instanceof FloatVector v) v.intoArray((float[]) in.scratch, in.offset, in.map, 2, typed(m));
        else ((DoubleVector) a).intoArray((double[]) in.scratch, in.offset, in.map, 2, typed(m));
    }
}
