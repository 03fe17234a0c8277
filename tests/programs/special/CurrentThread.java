import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntPredicate;

/** A virtual thread stays itself when it leaves its carrier in a compiled frame and comes back on another. */
final class CurrentThread {
    static final int THREADS = 8;
    static final ThreadLocal<Integer> LOCAL = new ThreadLocal<>();
    static final ScopedValue<Integer> SCOPED = ScopedValue.newInstance();
    static final Object LOCK = new Object();

    static int count;
    static int turn;

    static boolean identity(int id) {
        Thread before = Thread.currentThread();
        int[] early = {id};
        Thread.yield();
        // This must come from the new carrier's allocation buffer.
        int[] late = {id};
        Thread after = Thread.currentThread();
        return before == after && after.isVirtual() && after.getName().charAt(0) == '0' + id && early[0] == late[0];
    }

    static boolean locals(int id) {
        int before = LOCAL.get() + SCOPED.get();
        Thread.yield();
        return before == 2 * id && LOCAL.get() == id && SCOPED.get() == id;
    }

    static boolean rebinds(int id) {
        int inner = ScopedValue.where(SCOPED, -1).call(() -> {
            Thread.yield();
            return SCOPED.get();
        });
        return inner == -1 && SCOPED.get() == id;
    }

    static boolean contends(int id) {
        Object own = new Object();
        synchronized (own) {
            synchronized (LOCK) {
                int seen = count;
                Thread.yield();
                count = seen + 1;
                return Thread.holdsLock(own) && Thread.holdsLock(LOCK) && LOCAL.get() == id;
            }
        }
    }

    static boolean takesTurns(int id) {
        synchronized (LOCK) {
            try {
                while (turn % THREADS != id) LOCK.wait();
            } catch (InterruptedException unexpected) {
                return false;
            }
            turn++;
            LOCK.notifyAll();
            return LOCAL.get() == id;
        }
    }

    static void inThreads(String label, IntPredicate step) throws InterruptedException {
        AtomicInteger right = new AtomicInteger();
        List<Thread> threads = new ArrayList<>();
        for (int i = 0; i < THREADS; i++) {
            int id = i;
            Runnable body = () -> {
                LOCAL.set(id);
                for (int call = 0; call < 2 * Tally.CALLS / THREADS; call++) {
                    if (step.test(id)) right.incrementAndGet();
                    if (id == 0 && call % 1000 == 999) System.gc();
                }
            };
            threads.add(Thread.ofVirtual().name("" + id).start(() -> ScopedValue.where(SCOPED, id).run(body)));
        }
        for (Thread thread : threads) thread.join();
        System.out.println(label + ": " + right + " right, count " + count + ", turn " + turn);
    }

    public static void main(String[] args) throws InterruptedException {
        inThreads("identity", CurrentThread::identity);
        inThreads("locals", CurrentThread::locals);
        inThreads("rebinds", CurrentThread::rebinds);
        inThreads("contends", CurrentThread::contends);
        inThreads("takes turns", CurrentThread::takesTurns);
    }
}
