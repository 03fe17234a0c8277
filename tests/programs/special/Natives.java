import java.lang.reflect.Array;
import java.util.zip.Adler32;

/** Compiled code calls C through JNI, and is called from it. The argument is the library. */
final class Natives {
    static native double weigh(byte a, char b, short c, int d, long e, boolean f, int[] g, float h, double i,
            float j, double k, float l, double m, float n, double o, float p, double q);

    static native byte narrow(int value);

    static native void increment(int[] array);

    synchronized native Object callBack(Object value, int i);

    Object called(Object value, int i) {
        References.opaqueCollect(i % 2000 == 0);
        if (i % 3 == 0) throw new IllegalStateException("through C, locked " + Thread.holdsLock(this));
        return value;
    }

    static double arguments(int i) {
        return weigh((byte) -i, (char) -i, (short) -i, i, (long) i << 33, i > 1, new int[i], i, 0.5, 1.5f, 2.5, 3.5f,
                4.5, 5.5f, 6.5, 7.5f, -i) + narrow(0x1280 + i);
    }

    static int writes(int i) {
        int[] array = {i};
        increment(array);
        return array[0] - i;
    }

    static Object roundTrip(Natives natives, int i) {
        int[] value = {i};
        try {
            return natives.callBack(value, i) == value && value[0] == i;
        } catch (IllegalStateException thrown) {
            return thrown.getMessage() + " " + (value[0] == i) + " " + Thread.holdsLock(natives);
        }
    }

    static Object ofTheJdk(int i) {
        Adler32 checksum = new Adler32();
        checksum.update(i);
        return checksum.getValue() + " " + (new String("text").intern() == "text") + Array.get(new long[] {7, 8}, i);
    }

    @SuppressWarnings("restricted")
    public static void main(String[] args) {
        System.load(args[0]);
        Natives natives = new Natives();
        Tally.print("arguments", i -> arguments(i % 4));
        Tally.print("writes", Natives::writes);
        Tally.print("round trip", i -> roundTrip(natives, i));
        Tally.print("the JDK's", i -> ofTheJdk(i % 3));
    }
}
