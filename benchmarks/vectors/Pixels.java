import java.util.Random;
import jdk.incubator.vector.ByteVector;
import jdk.incubator.vector.FloatVector;
import jdk.incubator.vector.IntVector;
import jdk.incubator.vector.ShortVector;
import jdk.incubator.vector.VectorOperators;
import jdk.incubator.vector.VectorShape;
import jdk.incubator.vector.VectorSpecies;

/** Images and sound: widening, blending and narrowing, saturation, and conversion from floats. */
final class Pixels {
    private static final VectorSpecies<Short> SHORTS = ShortVector.SPECIES_PREFERRED;
    private static final VectorSpecies<Integer> INTS = IntVector.SPECIES_PREFERRED;
    private static final VectorSpecies<Float> FLOATS = FloatVector.SPECIES_PREFERRED;
    private static final VectorShape HALF = VectorShape.forBitSize(SHORTS.vectorBitSize() / 2);
    private static final VectorSpecies<Byte> HALF_BYTES = HALF.withLanes(byte.class);
    private static final VectorSpecies<Short> HALF_SHORTS = HALF.withLanes(short.class);
    private static final int LENGTH = 4096;

    private static ShortVector widen(byte[] pixels, int at) {
        return (ShortVector) ByteVector.fromArray(HALF_BYTES, pixels, at).convertShape(VectorOperators.ZERO_EXTEND_B2S, SHORTS, 0);
    }

    private static long fade(byte[] from, byte[] to, short weight, byte[] out) {
        for (int i = 0; i < SHORTS.loopBound(out.length); i += SHORTS.length()) {
            ShortVector mixed = widen(from, i).mul((short) (256 - weight)).add(widen(to, i).mul(weight));
            ((ByteVector) mixed.lanewise(VectorOperators.LSHR, 8).convertShape(VectorOperators.S2B, HALF_BYTES, 0)).intoArray(out, i);
        }
        return out[99];
    }

    private static long grey(int[] colours, int[] out) {
        for (int i = 0; i < INTS.loopBound(colours.length); i += INTS.length()) {
            IntVector colour = IntVector.fromArray(INTS, colours, i);
            IntVector red = colour.lanewise(VectorOperators.LSHR, 16).and(255), green = colour.lanewise(VectorOperators.LSHR, 8).and(255);
            IntVector level = red.mul(77).add(green.mul(150)).add(colour.and(255).mul(29)).lanewise(VectorOperators.LSHR, 8);
            level.mul(0x010101).or(colour.and(0xff000000)).intoArray(out, i);
        }
        return out[99];
    }

    private static long mix(short[] track, float[] voice, short[] out) {
        for (int i = 0; i < FLOATS.loopBound(voice.length); i += FLOATS.length()) {
            IntVector level = (IntVector) FloatVector.fromArray(FLOATS, voice, i).mul(9000f).convert(VectorOperators.F2I, 0);
            var sample = level.max(Short.MIN_VALUE).min(Short.MAX_VALUE).convertShape(VectorOperators.I2S, HALF_SHORTS, 0);
            ShortVector.fromArray(HALF_SHORTS, track, i).lanewise(VectorOperators.SADD, sample).intoArray(out, i);
        }
        return out[99];
    }

    public static void main(String[] args) throws Exception {
        Random random = new Random(7);
        byte[] from = new byte[LENGTH], to = new byte[LENGTH], bytes = new byte[LENGTH];
        random.nextBytes(from);
        random.nextBytes(to);
        int[] colours = random.ints(LENGTH).toArray(), ints = new int[LENGTH];
        short[] track = new short[LENGTH], shorts = new short[LENGTH];
        float[] voice = new float[LENGTH];
        for (int i = 0; i < LENGTH; i++) {
            track[i] = (short) random.nextInt();
            voice[i] = (float) random.nextGaussian();
        }
        new Harness(300)
                .part("fade", () -> fade(from, to, (short) (from[0] & 255), bytes))
                .part("grey", () -> grey(colours, ints))
                .part("mix", () -> mix(track, voice, shorts))
                .run(args);
    }
}
