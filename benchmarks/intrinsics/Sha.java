import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.util.List;

/** The SHA digests, and MD5. */
final class Sha {
    public static void main(String[] args) throws Exception {
        byte[][] messages = new Inputs().buffers();
        Harness harness = new Harness(30);
        for (String name : List.of("SHA-1", "SHA-256", "SHA-512", "SHA3-256", "MD5")) {
            MessageDigest digest = MessageDigest.getInstance(name);
            harness.part(name, () -> {
                long sum = 0;
                for (byte[] message : messages) sum += ByteBuffer.wrap(digest.digest(message)).getLong();
                return sum;
            });
        }
        harness.run(args);
    }
}
