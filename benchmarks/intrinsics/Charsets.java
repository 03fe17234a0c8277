import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.CharsetEncoder;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;

/** Encoding and decoding text. */
final class Charsets {
    public static void main(String[] args) throws Exception {
        String[] texts = new Inputs().texts();
        byte[][] ascii = Arrays.stream(texts).map(it -> it.getBytes(StandardCharsets.UTF_8)).toArray(byte[][]::new);
        byte[][] mixed = Arrays.stream(texts).map(it -> (it + '\u20ac').getBytes(StandardCharsets.UTF_8)).toArray(byte[][]::new);
        char[][] chars = Arrays.stream(texts).map(String::toCharArray).toArray(char[][]::new);
        CharsetEncoder utf8 = StandardCharsets.UTF_8.newEncoder(), latin1 = StandardCharsets.ISO_8859_1.newEncoder();
        ByteBuffer out = ByteBuffer.allocate(8192);
        Harness harness = new Harness(100);
        harness.part("getBytes", () -> {
            long sum = 0;
            for (String text : texts) sum += text.getBytes(StandardCharsets.UTF_8)[text.length() / 2];
            return sum;
        });
        harness.part("decodeAscii", () -> {
            long sum = 0;
            for (byte[] bytes : ascii) sum += new String(bytes, StandardCharsets.UTF_8).charAt(bytes.length / 2);
            return sum;
        });
        harness.part("decodeMixed", () -> {
            long sum = 0;
            for (byte[] bytes : mixed) sum += new String(bytes, StandardCharsets.UTF_8).length();
            return sum;
        });
        harness.part("decoder", () -> {
            long sum = 0;
            for (byte[] bytes : ascii) {
                sum += StandardCharsets.UTF_8.decode(ByteBuffer.wrap(bytes)).get(bytes.length / 2);
            }
            return sum;
        });
        harness.part("encodeUtf8", () -> {
            long sum = 0;
            for (char[] text : chars) {
                utf8.reset().encode(CharBuffer.wrap(text), out.clear(), true);
                sum += out.get(out.position() / 2);
            }
            return sum;
        });
        harness.part("encodeLatin1", () -> {
            long sum = 0;
            for (char[] text : chars) {
                latin1.reset().encode(CharBuffer.wrap(text), out.clear(), true);
                sum += out.get(out.position() / 2);
            }
            return sum;
        });
        harness.run(args);
    }
}
