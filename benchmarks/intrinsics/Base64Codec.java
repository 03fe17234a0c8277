import java.util.Arrays;
import java.util.Base64;

/** Base64, plain and with MIME's line breaks. */
final class Base64Codec {
    public static void main(String[] args) throws Exception {
        byte[][] bytes = new Inputs().buffers();
        byte[][] plain = Arrays.stream(bytes).map(Base64.getEncoder()::encode).toArray(byte[][]::new);
        byte[][] mime = Arrays.stream(bytes).map(Base64.getMimeEncoder()::encode).toArray(byte[][]::new);
        byte[] out = new byte[8192];
        Harness harness = new Harness(100);
        harness.part("encode", () -> {
            long sum = 0;
            for (byte[] array : bytes) sum += out[Base64.getEncoder().encode(array, out) / 2];
            return sum;
        });
        harness.part("decode", () -> {
            long sum = 0;
            for (byte[] text : plain) sum += out[Base64.getDecoder().decode(text, out) / 2];
            return sum;
        });
        harness.part("decodeMime", () -> {
            long sum = 0;
            for (byte[] text : mime) sum += out[Base64.getMimeDecoder().decode(text, out) / 2];
            return sum;
        });
        harness.run(args);
    }
}
