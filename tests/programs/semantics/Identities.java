// Checks what could show that a box was never made, that a builder was given more room, or that a lock was kept: in
// compiled code, and in the interpreter after a path that the profile never saw.
public class Identities {
    static final Object LOCK = new Object();
    static Object kept;
    static int counter;

    static int sameAfterMerge(int x, boolean first, boolean isRare) {
        Integer a = x, b = x + 1000;
        Integer chosen = first ? a : b;
        if (isRare) return (chosen == a ? 1 : 0) + (chosen == b ? 2 : 0) + (chosen == Integer.valueOf(x) ? 4 : 0);
        return chosen;
    }

    static long summed(int count, int rareAt) {
        Long sum = 0L;
        for (int i = 0; i < count; i++) {
            if (i == rareAt) kept = sum;
            sum += i;
        }
        return sum + (kept == Long.valueOf(3) ? 1 : 0);
    }

    static int narrowed(int x) {
        Character chosen = x % 2 == 0 ? Character.valueOf((char) x) : Character.valueOf((char) -x);
        return chosen + (chosen == Character.valueOf('\2') ? 1 : 0);
    }

    static int capacity(String part, boolean isRare) {
        StringBuilder builder = new StringBuilder().append(part).append(':').append(part);
        return isRare ? builder.capacity() : builder.toString().length();
    }

    static String chained(String part, int number) {
        return new StringBuilder().append(part).append(100 / number).append(part).toString();
    }

    static int lockedTwice(int divisor) {
        synchronized (LOCK) {
            counter++;
        }
        synchronized (LOCK) {
            counter += 100 / divisor;
        }
        return counter;
    }

    static long round(int i, boolean isRare) {
        long digest = sameAfterMerge(i % 300, i % 2 == 0, isRare) + 3 * summed(6, isRare ? i % 6 : -1) + 5 * narrowed(i % 70_000);
        digest = 31 * digest + capacity("ab", isRare);
        try {
            digest += lockedTwice(isRare ? i % 2 : 1);
            digest += chained(isRare ? "\u20ac" : "text", isRare ? i % 3 : 1).hashCode();
        } catch (ArithmeticException expected) {
            digest += Thread.holdsLock(LOCK) ? 1 : 2;
        }
        return digest;
    }

    public static void main(String[] args) {
        for (int phase = 0; phase < 3; phase++) {
            long digest = 0;
            for (int i = 0; i < 20_000; i++) digest = 1_000_003 * digest + round(i, false);
            for (int i = 0; i < 300; i++) digest = 1_000_003 * digest + round(i + 200 * phase, true);
            System.out.println(digest);
        }
    }
}
