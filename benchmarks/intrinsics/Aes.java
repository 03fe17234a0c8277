import java.security.GeneralSecurityException;
import java.security.spec.AlgorithmParameterSpec;
import javax.crypto.Cipher;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.IvParameterSpec;
import javax.crypto.spec.SecretKeySpec;

/** AES in its common modes. */
final class Aes {
    private static final int[] SIZES = {16, 64, 256, 1024, 4096};

    private static Cipher cipher(String mode, int direction, AlgorithmParameterSpec start) throws GeneralSecurityException {
        Cipher cipher = Cipher.getInstance("AES/" + mode + "/NoPadding");
        cipher.init(direction, new SecretKeySpec(new Inputs().bytes(32), "AES"), start);
        return cipher;
    }

    public static void main(String[] args) throws Exception {
        Inputs inputs = new Inputs();
        byte[] plain = inputs.bytes(4096), out = new byte[4096];
        IvParameterSpec iv = new IvParameterSpec(inputs.bytes(16));
        GCMParameterSpec nonce = new GCMParameterSpec(128, inputs.bytes(12));
        Cipher ecb = cipher("ECB", Cipher.ENCRYPT_MODE, null), ctr = cipher("CTR", Cipher.ENCRYPT_MODE, iv);
        Cipher cbcEncrypt = cipher("CBC", Cipher.ENCRYPT_MODE, iv), cbcDecrypt = cipher("CBC", Cipher.DECRYPT_MODE, iv);
        // GCM refuses to encrypt twice with one nonce, so it decrypts.
        Cipher gcm = cipher("GCM", Cipher.DECRYPT_MODE, nonce);
        byte[][] sealed = new byte[SIZES.length][];
        for (int i = 0; i < sealed.length; i++) sealed[i] = cipher("GCM", Cipher.ENCRYPT_MODE, nonce).doFinal(plain, 0, SIZES[i]);
        Harness harness = new Harness(50);
        harness.part("ecb", () -> {
            long sum = 0;
            for (int size : SIZES) sum += out[ecb.doFinal(plain, 0, size, out) - 1];
            return sum;
        });
        harness.part("cbcEncrypt", () -> {
            long sum = 0;
            for (int size : SIZES) sum += out[cbcEncrypt.doFinal(plain, 0, size, out) - 1];
            return sum;
        });
        harness.part("cbcDecrypt", () -> {
            long sum = 0;
            for (int size : SIZES) sum += out[cbcDecrypt.doFinal(plain, 0, size, out) - 1];
            return sum;
        });
        harness.part("ctr", () -> {
            long sum = 0;
            for (int size : SIZES) sum += out[ctr.doFinal(plain, 0, size, out) - 1];
            return sum;
        });
        harness.part("gcm", () -> {
            long sum = 0;
            for (byte[] message : sealed) sum += out[gcm.doFinal(message, 0, message.length, out) - 1];
            return sum;
        });
        harness.run(args);
    }
}
