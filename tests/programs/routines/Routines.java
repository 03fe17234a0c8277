// Drives the JDK through each routine that stands in for its bytecode, with every small length and odd offsets.
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.StandardCharsets;
import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.Random;
import java.util.zip.Adler32;
import java.util.zip.CRC32;
import java.util.zip.CRC32C;
import java.util.zip.Checksum;
import javax.crypto.Cipher;
import javax.crypto.spec.ChaCha20ParameterSpec;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.IvParameterSpec;
import javax.crypto.spec.SecretKeySpec;

public class Routines {
    static final Random RANDOM = new Random(1);
    static final ByteBuffer DIRECT = ByteBuffer.allocateDirect(512);
    static final MemorySegment SEGMENT = Arena.global().allocate(512);
    static final Class<?>[] CLASSES = {int.class, void.class, Object.class, String.class, List.class, ArrayList.class,
        int[].class, String[][].class, List[].class, Object[].class, ((Runnable) Routines::new).getClass()};
    static long digest;

    interface Part {
        void run(int turn) throws GeneralSecurityException;
    }

    static void see(long value) {
        digest = digest * 1_000_003 + value;
    }

    static void see(byte[] bytes) {
        for (byte each : bytes) see(each);
    }

    static byte[] bytes(int length) {
        byte[] bytes = new byte[length];
        RANDOM.nextBytes(bytes);
        return bytes;
    }

    /** Mostly ASCII, with at most one char that needs 8 or 16 bits. */
    static char[] chars(int length, int turn) {
        char[] chars = new char[length];
        for (int i = 0; i < length; i++) chars[i] = (char) ('a' + RANDOM.nextInt(26));
        if (length > 0 && turn % 3 > 0) chars[RANDOM.nextInt(length)] = turn % 3 == 1 ? '\u00e9' : '\u9061';
        return chars;
    }

    static void strings(int turn) {
        char[] chars = chars(turn % 101, turn);
        String a = new String(chars);
        if (chars.length > 0 && turn % 5 > 0) chars[RANDOM.nextInt(chars.length)] ^= (char) (1 << turn % 8);
        String b = new String(chars, 0, turn % 7 == 0 ? chars.length / 2 : chars.length);
        see(a.equals(b) ? 1 : 0);
        see(a.compareTo(b));
        see(a.hashCode());
        see(a.indexOf('q', turn % 9));
        see(a.indexOf(0xe9) + 100L * a.indexOf(0x9061) + 10_000L * a.indexOf("ab"));
        String word = b.substring(b.length() * (turn % 4) / 4, Math.min(b.length(), b.length() * (turn % 4) / 4 + turn % 6));
        see(a.indexOf(word) + 1000L * a.indexOf(word, turn % 13) + 1_000_000L * a.indexOf(b));
        see((a + '\u9061').indexOf(word + '\u9061') + 1000L * (a + '\u9061').compareTo(b) + b.compareTo(a + '\u9061'));
        see(Arrays.hashCode(a.toCharArray()));
        see(Arrays.equals(a.toCharArray(), turn % 11 == 0 ? null : chars) ? 1 : 0);
        see(new StringBuilder("\u9061").append(a).append(b).reverse().substring(1).hashCode());
        for (var charset : List.of(StandardCharsets.UTF_8, StandardCharsets.ISO_8859_1, StandardCharsets.US_ASCII)) {
            see(a.getBytes(charset));
            see(new String(b.getBytes(charset), charset).hashCode());
            see(charset.encode(CharBuffer.wrap(chars)).hashCode());
        }
    }

    static void arrays(int turn) {
        int length = turn % 150;
        byte[] bytes = bytes(length), other = bytes.clone();
        int[] ints = RANDOM.ints(length).toArray(), otherInts = ints.clone();
        short[] shorts = new short[length];
        for (int i = 0; i < length; i++) shorts[i] = (short) ints[i];
        if (length > 0 && turn % 4 > 0) {
            other[RANDOM.nextInt(length)]++;
            otherInts[RANDOM.nextInt(length)]--;
        }
        see(Arrays.mismatch(bytes, other) + 1000L * Arrays.compare(ints, otherInts));
        see(Arrays.mismatch(bytes, length / 3, length, other, length / 3, length));
        see(Arrays.equals(bytes, other) ? 1 : 0);
        see(Arrays.hashCode(bytes) + Arrays.hashCode(shorts));
        System.arraycopy(other, turn % 3 * length / 9, other, turn % 5 * length / 15, length / 3);
        System.arraycopy(shorts, turn % 3 * length / 9, shorts, turn % 5 * length / 15, length / 5);
        see(Arrays.hashCode(Arrays.copyOf(other, turn % 71)) + Arrays.hashCode(Arrays.copyOf(shorts, turn % 37)));
        String[] names = new String[length % 20];
        for (int i = 0; i < names.length; i++) names[i] = CLASSES[i % CLASSES.length] == int.class ? null : "n";
        Object[] part = Arrays.copyOfRange(names, names.length / 3, names.length / 3 + turn % 23, Object[].class);
        see(Arrays.hashCode(Arrays.copyOf(names, turn % 29)) + Arrays.hashCode(Arrays.copyOf(part, 9, String[].class)));
        see(Float.floatToRawIntBits(Float.float16ToFloat((short) (turn * 37))));
        see(Float.floatToFloat16(Float.intBitsToFloat(RANDOM.nextInt())));
        long[] longs = RANDOM.longs(length).toArray();
        Arrays.sort(ints, length / 9, length);
        Arrays.sort(longs);
        see(Arrays.hashCode(ints) + Arrays.hashCode(longs));
        see(Integer.compress(turn * 977, turn * 31) + Integer.expand(turn, -turn));
        see(Long.compress(digest, turn * 0x1234567L) + Long.expand(digest, turn * 0x7654321L));
    }

    static void memory(int turn) {
        SEGMENT.asSlice(turn % 13, turn % 400).fill((byte) turn);
        MemorySegment.copy(bytes(200), turn % 7, SEGMENT, ValueLayout.JAVA_BYTE, turn % 17, turn % 190);
        see(Arrays.hashCode(SEGMENT.toArray(ValueLayout.JAVA_LONG)));
    }

    record Plain(int value) {}

    static class Copyable implements Cloneable {
        byte small = 3;
        long wide = digest;
        Object held = new Plain(5);

        Object copy(boolean locked) throws CloneNotSupportedException {
            if (!locked) return clone();
            synchronized (this) {
                return clone();
            }
        }
    }

    /** Too wide to be copied field by field. */
    static final class Wide extends Copyable {
        long a = 1, b = 2, c = 3, d = 4, e = 5, f = digest;
    }

    static void classes(int turn) {
        Class<?> a = CLASSES[turn % CLASSES.length], b = CLASSES[turn / CLASSES.length % CLASSES.length];
        see((a.isAssignableFrom(b) ? 1 : 0) + (a.isHidden() ? 2 : 0));
        see(a.getSuperclass() == null ? 0 : a.getSuperclass().getName().length());
        try {
            Copyable original = new Copyable(), copy = (Copyable) original.copy(turn % 2 == 0);
            see(copy.small + copy.wide + (copy.held == original.held ? 1 : 0) + (Thread.holdsLock(copy) ? 2 : 0));
            Wide wide = (Wide) new Wide().copy(turn % 2 == 0);
            see(wide.a + wide.f + wide.small);
        } catch (CloneNotSupportedException impossible) {
            throw new AssertionError(impossible);
        }
    }

    static void checksums(int turn) {
        byte[] bytes = bytes(turn % 300 + 9);
        DIRECT.clear().put(bytes);
        for (Checksum sum : List.of(new CRC32(), new CRC32C(), new Adler32())) {
            sum.update(turn);
            sum.update(bytes, turn % 8, bytes.length - 9);
            sum.update(DIRECT.limit(bytes.length).position(turn % 5));
            see(sum.getValue());
        }
        for (var encoder : List.of(Base64.getEncoder(), Base64.getUrlEncoder())) see(encoder.encode(bytes));
        see(Base64.getMimeDecoder().decode(Base64.getMimeEncoder().encode(bytes)));
        see(Base64.getUrlDecoder().decode(Base64.getUrlEncoder().encode(bytes)));
    }

    static void numbers(int turn) {
        BigInteger a = new BigInteger(1 + turn % 900, RANDOM), b = new BigInteger(700 + turn % 200, RANDOM);
        see(a.multiply(b).hashCode() + b.multiply(b).hashCode());
        see(a.modPow(BigInteger.valueOf(5), new BigInteger(64 + turn % 200, RANDOM).setBit(0).setBit(63)).hashCode());
    }

    static void digests(int turn) throws GeneralSecurityException {
        for (String name : List.of("MD5", "SHA-1", "SHA-256", "SHA-512")) {
            MessageDigest message = MessageDigest.getInstance(name);
            message.update(bytes(400), turn % 11, turn % 389);
            see(message.digest());
        }
    }

    static void ciphers(int turn) throws GeneralSecurityException {
        SecretKeySpec key = new SecretKeySpec(bytes(16 + 8 * (turn % 3)), "AES");
        byte[] text = bytes(turn % 50 == 0 ? 9000 : turn % 2 == 0 ? 500 + turn % 700 : turn % 200), nonce = bytes(16);
        for (String mode : List.of("CBC/PKCS5Padding", "CTR/NoPadding", "GCM/NoPadding")) {
            var spec = mode.startsWith("GCM") ? new GCMParameterSpec(128, nonce) : new IvParameterSpec(nonce);
            Cipher cipher = Cipher.getInstance("AES/" + mode);
            cipher.init(Cipher.ENCRYPT_MODE, key, spec);
            byte[] sealed = cipher.doFinal(text);
            see(sealed);
            cipher.init(Cipher.DECRYPT_MODE, key, spec);
            see(turn % 2 == 0 ? cipher.doFinal(sealed, 0, sealed.length, sealed) : cipher.doFinal(sealed).length);
            see(sealed);
        }
        Cipher blocks = Cipher.getInstance("AES/ECB/NoPadding"), stream = Cipher.getInstance("ChaCha20");
        blocks.init(turn % 2 == 0 ? Cipher.ENCRYPT_MODE : Cipher.DECRYPT_MODE, key);
        see(blocks.doFinal(bytes(16 * (turn % 71))));
        stream.init(Cipher.ENCRYPT_MODE, new SecretKeySpec(bytes(32), "ChaCha20"), new ChaCha20ParameterSpec(bytes(12), 1));
        see(stream.doFinal(text));
    }

    public static void main(String[] names) throws GeneralSecurityException {
        for (String name : names) {
            Part part = switch (name) {
                case "strings" -> Routines::strings;
                case "arrays" -> Routines::arrays;
                case "memory" -> Routines::memory;
                case "classes" -> Routines::classes;
                case "checksums" -> Routines::checksums;
                case "numbers" -> Routines::numbers;
                case "digests" -> Routines::digests;
                default -> Routines::ciphers;
            };
            for (int turn = 0; turn < 1500; turn++) part.run(turn);
            System.out.println(name + " " + digest);
        }
    }
}
