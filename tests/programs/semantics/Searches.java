// Checks loops that step through an array until an element passes a test: at the array's ends, past them, with values
// that no element can have, and with counters that move along.
import java.util.Random;

public class Searches {
    static int find(byte[] a, int from, int to, int wanted) {
        for (int i = from; i < to; i++) {
            if (a[i] == wanted) return i;
        }
        return -1;
    }

    static long aboveUnsigned(byte[] a, int from, int to, int most) {
        long weight = 7;
        for (int i = from; i <= to && (a[i] & 0xff) <= most; i++) weight += 3;
        return weight;
    }

    static int unbounded(char[] a, int from, int least) {
        int i = from;
        while (a[i] < least) i++;
        return i;
    }

    static int common(short[] a, short[] b, int shift, int count) {
        int i = 0;
        while (i != count && a[i] == b[i + shift]) i++;
        return i;
    }

    static int firstLess(long[] a, long[] b) {
        int i = 1;
        while (i < a.length && a[i] >= b[i - 1]) i++;
        return i;
    }

    static int inText(String text, int from, char wanted) {
        int i = from;
        while (i < text.length() && text.charAt(i) != wanted) i++;
        return i;
    }

    static long attempt(int which, Random random, boolean wild) {
        int length = 20 + random.nextInt(200), mark = random.nextInt(length);
        int from = wild ? random.nextInt(length + 4) - 2 : 0, to = wild ? random.nextInt(length + 4) - 2 : length - 1;
        int offset = wild && random.nextBoolean() ? 0x10100 * (random.nextInt(3) - 1) : 0;
        byte[] bytes = new byte[length];
        char[] chars = new char[length];
        short[] shorts = new short[length];
        long[] longs = new long[length];
        bytes[mark] = -100;
        chars[mark] = 0x9c00;
        shorts[mark] = -1;
        longs[mark] = Long.MIN_VALUE;
        try {
            return switch (which) {
                case 0 -> find(bytes, from, to, -100 + offset);
                case 1 -> aboveUnsigned(bytes, from, to, 100 + offset);
                case 2 -> unbounded(chars, from, 0x8000 + offset);
                case 3 -> common(new short[length], shorts, from, to);
                case 4 -> firstLess(longs, new long[Math.max(0, to)]);
                default -> inText(new String(bytes, java.nio.charset.StandardCharsets.ISO_8859_1), from, (char) (156 + offset));
            };
        } catch (IndexOutOfBoundsException outside) {
            return -2;
        }
    }

    public static void main(String[] args) {
        Random random = new Random(3);
        for (int round = 0; round < 3; round++) {
            for (int which = 0; which < 6; which++) {
                long digest = 0;
                for (int turn = 0; turn < 4000; turn++) digest = digest * 31 + attempt(which, random, round > 0);
                System.out.println(round + " " + which + " " + digest);
            }
        }
    }
}
