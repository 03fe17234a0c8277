/** Compiled code takes over a running loop whose frame holds monitors, and gives them back. */
final class LockedLoops {
    static final int TURNS = 150_000;
    static final Object FIRST = new Object();
    static final Object SECOND = new Object();

    static String opaqueHeld() {
        return Thread.holdsLock(FIRST) + " " + Thread.holdsLock(SECOND) + " " + Thread.holdsLock(LockedLoops.class);
    }

    static synchronized String nested() {
        long sum = 0;
        synchronized (FIRST) {
            synchronized (SECOND) {
                synchronized (FIRST) {
                    for (int i = 0; i < TURNS; i++) {
                        sum += i;
                        References.opaqueCollect(i == TURNS - 100);
                    }
                }
                return sum + " " + opaqueHeld();
            }
        }
    }

    /** Enters in the inner loop, and then unlocks and locks again in compiled code. */
    static long relocking(Object lock) {
        long sum = 0;
        for (int outer = 0; outer < TURNS / 100; outer++) {
            synchronized (lock) {
                for (int i = 0; i < 100; i++) sum += i ^ outer;
            }
        }
        return sum;
    }

    static long inflated() throws InterruptedException {
        long sum = 0;
        synchronized (SECOND) {
            SECOND.wait(1);
            for (int i = 0; i < TURNS; i++) sum += i;
            SECOND.notifyAll();
        }
        return sum;
    }

    static int throwing() {
        int sum = 0;
        synchronized (FIRST) {
            for (int i = TURNS; ; i--) sum += TURNS / i;
        }
    }

    public static void main(String[] args) {
        Tally.Call[] loops = {_ -> nested(), _ -> relocking(FIRST), _ -> inflated(), _ -> throwing()};
        for (Tally.Call loop : loops) {
            for (int i = 0; i < 3; i++) System.out.println(Tally.outcome(loop, i) + ", then " + opaqueHeld());
        }
    }
}
