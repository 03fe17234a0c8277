import java.nio.ByteBuffer;
import java.util.zip.Adler32;
import java.util.zip.CRC32;
import java.util.zip.CRC32C;

/** CRC-32, CRC-32C and Adler-32. */
final class Crc {
    public static void main(String[] args) throws Exception {
        byte[][] bytes = new Inputs().buffers();
        ByteBuffer direct = ByteBuffer.allocateDirect(4096).put(bytes[bytes.length - 1]);
        CRC32 crc32 = new CRC32();
        CRC32C crc32c = new CRC32C();
        Adler32 adler32 = new Adler32();
        Harness harness = new Harness(300);
        harness.part("crc32", () -> {
            long sum = 0;
            for (byte[] array : bytes) {
                crc32.reset();
                crc32.update(array);
                sum += crc32.getValue();
            }
            return sum;
        });
        harness.part("crc32c", () -> {
            long sum = 0;
            for (byte[] array : bytes) {
                crc32c.reset();
                crc32c.update(array);
                sum += crc32c.getValue();
            }
            return sum;
        });
        harness.part("adler32", () -> {
            long sum = 0;
            for (byte[] array : bytes) {
                adler32.reset();
                adler32.update(array);
                sum += adler32.getValue();
            }
            return sum;
        });
        harness.part("direct", () -> {
            long sum = 0;
            for (int length : Inputs.LENGTHS) {
                crc32c.reset();
                crc32c.update(direct.clear().limit(length));
                sum += crc32c.getValue();
            }
            return sum;
        });
        harness.part("singleBytes", () -> {
            long sum = 0;
            for (int i = 0; i < 256; i++) {
                if (i == 0) crc32.reset();
                crc32.update(i);
                sum += crc32.getValue();
            }
            return sum;
        });
        harness.run(args);
    }
}
