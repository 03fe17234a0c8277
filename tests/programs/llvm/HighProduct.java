import java.util.Arrays;

/**
 * A product of two shorts is taken as a long, shifted, and cut to a short. LLVM 22 makes that a 16-bit multiplication,
 * which loses the sign bits above bit 31 (llvm-project 218844).
 */
public class HighProduct {
    static void scale(short[] samples, short[] gains, short[] to, int count) {
        for (int i = 0; i < count; i++) to[i] = (short) ((long) samples[i] * gains[i] >>> 20);
    }

    public static void main(String[] args) throws Exception {
        short[] samples = new short[200], gains = new short[200], to = new short[200];
        for (int i = 0; i < 200; i++) {
            samples[i] = (short) (i * 7919);
            gains[i] = (short) (i * 104729);
        }
        Repeat.run(3000, () -> {
            scale(samples, gains, to, 200);
            return Arrays.hashCode(to);
        });
    }
}
