/** C1's code hands an int's whole register to the array copy routine, so the upper half must be zero. */
public class DirtyInts {
    static final byte[] FROM = "0123456789abcdef".getBytes(java.nio.charset.StandardCharsets.US_ASCII);
    static final byte[] TO = new byte[16];

    static void copyInC1(byte[] from, byte[] to, int length) { System.arraycopy(from, 0, to, 0, length); }

    static void copyResultInC1(long packed) { System.arraycopy(FROM, 0, TO, 0, result(packed)); }

    static void argument(byte[] from, byte[] to, long packed) { copyInC1(from, to, (int) packed); }

    static int result(long packed) { return (int) packed; }

    public static void main(String[] args) {
        long sum = 0;
        for (long i = 0; i < 100_000; i++) {
            argument(FROM, TO, i << 32 | i % 16);
            copyResultInC1(i << 32 | i % 15);
            sum = sum * 31 + TO[(int) i % 16];
        }
        System.out.println(sum);
    }
}
