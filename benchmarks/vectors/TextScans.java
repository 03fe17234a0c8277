import java.nio.charset.StandardCharsets;
import jdk.incubator.vector.ByteVector;
import jdk.incubator.vector.VectorMask;
import jdk.incubator.vector.VectorOperators;
import jdk.incubator.vector.VectorShuffle;
import jdk.incubator.vector.VectorSpecies;

/** A parser's first pass over bytes: classifying by a table, checking UTF-8's lengths, changing case, and hex. */
final class TextScans {
    private static final VectorSpecies<Byte> BYTES = ByteVector.SPECIES_PREFERRED;
    private static final int LANES = BYTES.length();
    /** By a byte's low four bits, the punctuation that has them. */
    private static final ByteVector PUNCTUATION = table("\1\0\"\0\0\0\0\0\0\0:{,}\0\0");
    private static final ByteVector DIGITS = table("0123456789abcdef");
    private static final VectorShuffle<Byte> EACH_TWICE = VectorShuffle.fromOp(BYTES, lane -> lane / 2);
    private static final VectorMask<Byte> ODD = VectorMask.fromLong(BYTES, 0xaaaaaaaaaaaaaaaaL);

    private static ByteVector table(String row) {
        return ByteVector.fromArray(BYTES, row.repeat(4).getBytes(StandardCharsets.ISO_8859_1), 0);
    }

    private static long punctuation(byte[] text, int[] positions) {
        int count = 0;
        for (int i = 0; i < BYTES.loopBound(text.length); i += LANES) {
            ByteVector bytes = ByteVector.fromArray(BYTES, text, i);
            long hits = bytes.and((byte) 15).selectFrom(PUNCTUATION).eq(bytes).toLong();
            for (; hits != 0; hits &= hits - 1) positions[count++] = i + Long.numberOfTrailingZeros(hits);
        }
        return count * 31L + positions[count - 1];
    }

    private static long malformed(byte[] text) {
        ByteVector previous = ByteVector.zero(BYTES);
        long errors = 0;
        for (int i = 0; i < BYTES.loopBound(text.length); i += LANES) {
            ByteVector bytes = ByteVector.fromArray(BYTES, text, i);
            VectorMask<Byte> mustContinue = previous.slice(LANES - 1, bytes).compare(VectorOperators.UGE, (byte) 0xc0)
                    .or(previous.slice(LANES - 2, bytes).compare(VectorOperators.UGE, (byte) 0xe0));
            errors += mustContinue.xor(bytes.lt((byte) 0xc0)).trueCount();
            previous = bytes;
        }
        return errors;
    }

    private static long upperCase(byte[] text, byte[] out) {
        for (int i = 0; i < BYTES.loopBound(text.length); i += LANES) {
            ByteVector bytes = ByteVector.fromArray(BYTES, text, i);
            VectorMask<Byte> isLower = bytes.compare(VectorOperators.GE, (byte) 'a').and(bytes.compare(VectorOperators.LE, (byte) 'z'));
            bytes.sub((byte) 32, isLower).intoArray(out, i);
        }
        return out[77];
    }

    private static long hex(byte[] text, byte[] out) {
        for (int i = 0; i + LANES <= text.length; i += LANES / 2) {
            ByteVector twice = ByteVector.fromArray(BYTES, text, i).rearrange(EACH_TWICE);
            twice.lanewise(VectorOperators.LSHR, 4).blend(twice.and((byte) 15), ODD).selectFrom(DIGITS).intoArray(out, 2 * i);
        }
        return out[1001];
    }

    private static long lineEnds(byte[] text) {
        long sum = 0;
        for (int i = 0; i + LANES <= text.length; ) {
            int lane = ByteVector.fromArray(BYTES, text, i).eq((byte) '\n').firstTrue();
            if (lane < LANES) sum += i + lane++;
            i += lane;
        }
        return sum;
    }

    public static void main(String[] args) throws Exception {
        Inputs inputs = new Inputs();
        StringBuilder lines = new StringBuilder();
        while (lines.length() < 12_000) lines.append("{\"name\":\"").append(inputs.words(12)).append(" \u00e9\u20ac\"}\n");
        byte[] text = lines.toString().getBytes(StandardCharsets.UTF_8), out = new byte[2 * text.length];
        int[] positions = new int[text.length];
        new Harness(200)
                .part("punctuation", () -> punctuation(text, positions))
                .part("UTF-8", () -> malformed(text))
                .part("upper_case", () -> upperCase(text, out))
                .part("hex", () -> hex(text, out))
                .part("line_ends", () -> lineEnds(text))
                .run(args);
    }
}
