import java.util.concurrent.atomic.AtomicIntegerArray;

/** Each object with a finalizer is registered once, however it was made. */
@SuppressWarnings("removal")
final class Finalizers {
    static final AtomicIntegerArray RUNS = new AtomicIntegerArray(Tally.CALLS);

    static class Base implements Cloneable {
        int id;

        Base(int id) {
            // The last object takes a path that was never compiled, just after it was registered.
            this.id = id == Tally.CALLS - 1 ? Math.abs(-id) : id;
        }

        Base copy() throws CloneNotSupportedException {
            return (Base) clone();
        }
    }

    static final class Mortal extends Base {
        Mortal(int id) {
            super(id);
        }

        @Override
        protected void finalize() {
            if (id >= 0) RUNS.incrementAndGet(id);
        }
    }

    /** Not named in the bytecode, so that it is loaded only when asked for. */
    static final class Late extends Parent {
        @Override
        protected void finalize() {
            RUNS.incrementAndGet(id);
        }
    }

    static class Parent {
        static int next;
        final int id = next++;
    }

    static int unused(int id) {
        return new Mortal(id).id;
    }

    static int cloned(Base model, int id) throws CloneNotSupportedException {
        return model.copy().id = id;
    }

    static void check(String label, Tally.Call make) throws Throwable {
        for (int id = 0; id < Tally.CALLS; id++) make.run(id);
        for (int i = 0; i < 3; i++) {
            System.gc();
            System.runFinalization();
        }
        // The finalizer thread may still be in its last object.
        for (int id = 0, patience = 10_000; id < Tally.CALLS; id++) {
            while (RUNS.get(id) == 0 && patience-- > 0) Thread.sleep(1);
        }
        Tally.print(label, id -> "finalized " + RUNS.getAndSet(id, 0));
    }

    public static void main(String[] args) throws Throwable {
        for (int i = 0; i < 2 * Tally.CALLS; i++) Parent.class.getDeclaredConstructor().newInstance();
        Parent.next = 0;
        var late = Class.forName("Finalizers$Late").getDeclaredConstructor();
        check("late subclass", _ -> late.newInstance());
        check("never escapes", Finalizers::unused);
        Base model = new Mortal(-1);
        check("cloned", id -> cloned(model, id));
    }
}
