import java.util.Arrays;
import java.util.concurrent.locks.ReentrantLock;
import jdk.internal.vm.annotation.ReservedStackAccess;

/** A critical section that overflows the stack runs to its end, and the error comes afterwards. */
final class ReservedStack {
    static final int OVERFLOWS = 20;

    static int entered;
    static int left;

    @ReservedStackAccess
    static void critical() {
        entered++;
        opaqueDig(16);
        left++;
    }

    @ReservedStackAccess
    static void criticalAlone() {
        critical();
    }

    static void criticalInlined() {
        critical();
    }

    /** Goes deeper than the next level of the recursion, so the overflow starts here. */
    static int opaqueDig(int depth) {
        return depth == 0 ? 0 : opaqueDig(depth - 1) + 1;
    }

    static void lock(ReentrantLock lock) {
        lock.lock();
    }

    static void opaqueRecurse(Runnable step) {
        step.run();
        opaqueRecurse(step);
    }

    static String overflow(Runnable step) {
        try {
            opaqueRecurse(step);
            return "no error";
        } catch (StackOverflowError error) {
            return error.getMessage();
        }
    }

    static void sections(String label, Runnable step) {
        for (int i = 0; i < Tally.CALLS; i++) step.run();
        // The VM gives the reserve again only if the code has given it back.
        for (int i = 0; i < OVERFLOWS; i++) {
            System.out.println(label + ": " + overflow(step) + ", unfinished " + (entered - left));
        }
    }

    static void locks() {
        for (int i = 0; i < Tally.CALLS; i++) lock(new ReentrantLock());
        ReentrantLock[] locks = new ReentrantLock[20_000];
        for (int i = 0; i < OVERFLOWS; i++) {
            Arrays.setAll(locks, _ -> new ReentrantLock());
            entered = 0;
            overflow(() -> lock(locks[entered++]));
            int broken = 0;
            for (int at = 0; at < entered; at++) {
                if (locks[at].isLocked() != locks[at].isHeldByCurrentThread()) broken++;
            }
            System.out.println("locks taken by nobody: " + broken);
        }
    }

    public static void main(String[] args) {
        sections("alone", ReservedStack::criticalAlone);
        sections("inlined", ReservedStack::criticalInlined);
        locks();
    }
}
