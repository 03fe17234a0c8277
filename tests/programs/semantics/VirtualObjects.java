// Checks objects that are never allocated when a path that the profile never saw needs them: merged from two paths,
// carried round a loop, swapped, with fields of every kind, in small arrays, and boxes, which must come from the cache.
import java.util.Arrays;
import java.util.Optional;

public class VirtualObjects {
    static class Base {
        byte b;
        long l;
        boolean z;
    }

    static final class All extends Base {
        char c;
        short s;
        int i;
        float f;
        double d;
        Object o;

        @Override
        public String toString() {
            return b + " " + l + " " + z + " " + (int) c + " " + s + " " + i + " " + f + " " + d + " " + (o == this);
        }
    }

    record Pair(long left, double right) {
        Pair plus(int x) {
            return new Pair(left + x, right * 0.5 + x);
        }
    }

    static String seen = "";

    static long kinds(int x, boolean rare) {
        All all = new All();
        all.b = (byte) -x;
        all.l = -1L * x << 31;
        all.z = x % 2 == 0;
        all.c = (char) -x;
        all.s = (short) -x;
        all.i = -x;
        all.f = -0.0f;
        all.d = x / 7.0;
        all.o = all;
        byte[] bytes = {(byte) x, -1, 0, (byte) -x, 5};
        long[] longs = {0, all.l, -1};
        Object[] nested = {bytes, longs, new boolean[] {true, all.z}, new double[] {all.d, -0.0}, new char[0], null};
        if (rare) seen += all + Arrays.deepToString(nested);
        return all.b + all.c + bytes[3] + longs[1];
    }

    static long merged(int x, boolean rare) {
        Pair first = new Pair(x, 1), pair = x % 3 == 0 ? first.plus(1) : new Pair(2, x);
        Pair maybeFirst = x % 5 == 0 ? first : new Pair(x, 1);
        if (rare) seen += pair + " " + (maybeFirst == first);
        return pair.left() + (maybeFirst == first ? 1 : 0);
    }

    static long carried(int x, boolean rare) {
        Pair a = new Pair(0, 0), b = new Pair(1, 1);
        int[] count = {0};
        for (int i = 0; i < 9; i++) {
            Pair next = a.plus(x + count[0]++);
            a = b;
            b = next;
            if (rare && i == 5) seen += a + " " + b + " " + count[0];
        }
        return a.left() ^ b.left();
    }

    static long optional(int x, boolean rare) {
        Optional<Pair> pair = x % 4 == 0 ? Optional.empty() : Optional.of(new Pair(x, x));
        Pair orNull = x % 3 == 0 ? null : new Pair(x, 2);
        long sum = orNull == null ? -1 : orNull.left();
        if (rare) seen += pair + " " + orNull;
        return sum + pair.map(it -> it.plus(2)).map(Pair::left).orElse(0L);
    }

    static long boxed(int x, boolean rare) {
        Integer small = x % 100, large = x + 1000;
        Character letter = (char) (x % 100);
        Long wide = (long) -(x % 100);
        if (rare) {
            seen += (small == Integer.valueOf(x % 100)) + " " + (letter == Character.valueOf((char) (x % 100))) + " "
                    + (wide == Long.valueOf(-(x % 100))) + " " + large;
        }
        return small + large + letter + wide;
    }

    static long locked(int x, boolean rare) {
        All outer = new All(), inner = new All();
        synchronized (outer) {
            synchronized (VirtualObjects.class) {
                synchronized (inner) {
                    synchronized (outer) {
                        outer.i = x;
                        if (rare) seen += Thread.holdsLock(outer) + " " + Thread.holdsLock(inner);
                    }
                }
            }
        }
        if (rare) seen += Thread.holdsLock(outer) + " " + Thread.holdsLock(inner);
        return outer.i;
    }

    static long one(int which, int x, boolean rare) {
        return switch (which) {
            case 0 -> kinds(x, rare);
            case 1 -> merged(x, rare);
            case 2 -> carried(x, rare);
            case 3 -> optional(x, rare);
            case 4 -> boxed(x, rare);
            default -> locked(x, rare);
        };
    }

    public static void main(String[] args) {
        for (int which = 0; which < 6; which++) {
            long digest = 0;
            seen = "";
            for (int x = 1; x < 60_000; x++) digest = digest * 31 + one(which, x, x % 19_997 == 0);
            System.out.println(digest + " " + seen);
        }
    }
}
