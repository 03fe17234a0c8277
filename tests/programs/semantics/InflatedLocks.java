// Checks locks that inflate: by interleaved recursion, by a hash, by waiting, and under contention between threads.
public class InflatedLocks {
    static final class Account {
        long balance;

        synchronized void add(long amount) { balance += amount; }
    }

    /** The third lock is on the first object again, but is not the newest on the thread's lock stack. */
    static void transfer(Account first, Account second, long amount) {
        synchronized (first) {
            synchronized (second) {
                first.add(-amount);
                second.add(amount);
                if (amount == 13) first.notifyAll();
                if (amount == 14) throw new IllegalStateException();
            }
        }
    }

    static void work(Account[] accounts, int count) {
        for (int i = 0; i < count; i++) {
            try {
                transfer(accounts[i % 2], accounts[2 + i % 3], i % 101);
            } catch (IllegalStateException e) {
                accounts[5].add(Thread.holdsLock(accounts[i % 2]) ? 1_000_000 : 1);
            }
        }
    }

    public static void main(String[] args) throws InterruptedException {
        for (int round = 0; round < 3; round++) {
            Account[] accounts = new Account[6];
            for (int i = 0; i < accounts.length; i++) accounts[i] = new Account();
            int hash = accounts[0].hashCode();
            work(accounts, 20_000);
            Thread[] threads = new Thread[4];
            for (int i = 0; i < threads.length; i++) {
                threads[i] = (i % 2 == 0 ? Thread.ofPlatform() : Thread.ofVirtual()).start(() -> work(accounts, 40_000));
            }
            synchronized (accounts[1]) { accounts[1].wait(1); }
            for (Thread thread : threads) thread.join();
            long digest = accounts[0].hashCode() - hash;
            for (Account account : accounts) digest = digest * 31 + account.balance;
            System.out.println(round + " balances " + digest);
        }
    }
}
