// Checks locks on objects that are already held: when the code is left for the interpreter inside them, when it throws
// or waits there, and when two locks that usually cover both objects turn out not to.
public class NestedLocks {
    static final class Account {
        final int id;
        long balance;

        Account(int id) {
            this.id = id;
        }

        synchronized void add(long amount) throws InterruptedException {
            balance += amount;
            if (amount == 13) throw new IllegalStateException();
            if (amount == 14) wait(1);
            if (amount == 15) balance += heldTwice(this);
            if (!Thread.holdsLock(this)) balance = -1;
        }

        synchronized void addTwice(long amount) throws InterruptedException {
            add(amount);
            add(1);
        }
    }

    static int heldTwice(Account account) {
        synchronized (account) {
            return account.id;
        }
    }

    static void transfer(Account from, Account to, Account stranger, long amount) throws InterruptedException {
        Account first = from.id < to.id ? from : to;
        Account second = first == from ? to : stranger;
        synchronized (first) {
            synchronized (second) {
                from.add(-amount);
                to.add(amount);
            }
        }
    }

    /** Each of the two locks picks by a flag of its own, so both may take the same account. */
    static void transferByFlags(Account from, Account to, boolean fromFirst, boolean toSecond, long amount)
            throws InterruptedException {
        synchronized (fromFirst ? from : to) {
            synchronized (toSecond ? to : from) {
                from.add(-amount);
                to.add(amount);
            }
        }
    }

    static void round(Account[] accounts, int i, long amount, boolean isConsistent) throws InterruptedException {
        Account from = accounts[i % 3], to = accounts[(i + 1) % 3];
        for (int kind = 0; kind < 3; kind++) {
            try {
                if (kind == 0) from.addTwice(amount);
                if (kind == 1) transfer(from, to, isConsistent ? from : accounts[3], amount);
                if (kind == 2) transferByFlags(from, to, i % 2 == 0, i % 2 == 0 == isConsistent, amount);
            } catch (IllegalStateException e) {
                accounts[3].balance++;
            }
            if (Thread.holdsLock(from) || Thread.holdsLock(to)) throw new AssertionError("a lock is left over");
        }
    }

    public static void main(String[] args) throws InterruptedException {
        Account[] accounts = {new Account(0), new Account(1), new Account(2), new Account(3)};
        for (int odd : new int[] {15, 13, 14, 0}) {
            for (int i = 0; i < 12_000; i++) round(accounts, i, 1 + i % 9, true);
            for (int i = 0; i < 6; i++) round(accounts, i, odd, odd != 0);
            for (Account account : accounts) System.out.print(account.balance + " ");
            System.out.println();
        }
    }
}
