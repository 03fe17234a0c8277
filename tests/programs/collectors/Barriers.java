import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.lang.ref.PhantomReference;
import java.lang.ref.WeakReference;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.function.IntConsumer;

/**
 * Each step goes wrong under a concurrent collector if one kind of barrier is missing. The arguments are a number of
 * collections, and the steps to repeat until that many have ended.
 */
final class Barriers {
    private static final int COUNT = 1 << 14, BATCH = 64;

    static class Item implements Cloneable {
        final int number;
        Item next;

        Item(int number) {
            this.number = number;
        }

        Item copy() {
            try {
                return (Item) clone();
            } catch (CloneNotSupportedException impossible) {
                throw new AssertionError(impossible);
            }
        }
    }

    /** With these, the class of an item is unknown to the compiler. */
    static final class Second extends Item {
        Second(int number) {
            super(number);
        }
    }

    static final class Third extends Item {
        Third(int number) {
            super(number);
        }
    }

    /** Its finalizer runs while the collector may still count it as dead, and must see its fields all the same. */
    static final class Mortal {
        static final AtomicInteger FINALIZED = new AtomicInteger();
        static volatile boolean hasLostField;
        final AtomicReferenceArray<Item> held = new AtomicReferenceArray<>(new Item[] {item(1)});

        @Override
        @SuppressWarnings("removal")
        protected void finalize() {
            if (held.get(0) == null) hasLostField = true;
            FINALIZED.incrementAndGet();
        }
    }

    private static final Item[] ITEMS = new Item[COUNT], SAME_ITEMS = new Item[COUNT], HELD = new Item[COUNT];
    private static final Item[] CLONES = new Item[4 * COUNT];
    private static final Item[][] COPIES = new Item[4 * COUNT][];
    private static final Object[] HANDLED = new Object[COUNT];
    private static final AtomicReferenceArray<Item> SWAPPED = new AtomicReferenceArray<>(COUNT);
    private static final WeakReference<?>[] WEAK = new WeakReference<?>[COUNT];
    private static final PhantomReference<?>[] PHANTOM = new PhantomReference<?>[COUNT];
    private static final ScopedValue<Item> SCOPED = ScopedValue.newInstance();
    private static volatile Object garbage;
    private static int clock;

    private static Item item(int number) {
        Item item = number % 3 == 0 ? new Item(number) : number % 3 == 1 ? new Second(number) : new Third(number);
        item.next = new Item(~number);
        return item;
    }

    private static void check(boolean holds, String what) {
        if (!holds) throw new AssertionError(what);
    }

    private static void checkWhole(Item item) {
        check(item.next.number == ~item.number, "an item is damaged");
    }

    /** Two ways to one object lead to one address. */
    static void stepLoad(int at) {
        check(ITEMS[at] == SAME_ITEMS[at], "an item has two addresses");
        checkWhole(ITEMS[at]);
    }

    static void stepHandle(int at) {
        Item item = ITEMS[at];
        HANDLED[at] = item.getClass();
        check(HANDLED[at] == (at % 3 == 0 ? Item.class : at % 3 == 1 ? Second.class : Third.class), "a class has moved");
        HANDLED[at] = Thread.currentThread();
        check(HANDLED[at] == Thread.currentThread() && SCOPED.get() == ITEMS[0], "a thread has moved");
    }

    /**
     * Each referent is only weakly reachable for a while, and is then held again if it is still there. To let go of one
     * tells marking of it, so some must be held until marking ends: the whiles are from 1 to 2,048 passes long.
     */
    static void stepGet(int at) {
        boolean isTimeToChange = (clock + at / 12) % (1 << at % 12) == 0;
        if (HELD[at] != null) {
            check(WEAK[at].get() == HELD[at], "a referent that is held was cleared");
            checkWhole(HELD[at]);
            if (isTimeToChange) HELD[at] = null;
        } else if (isTimeToChange && (HELD[at] = (Item) WEAK[at].get()) == null) {
            WEAK[at] = new WeakReference<>(HELD[at] = item(at));
        }
    }

    @SuppressWarnings("unchecked")
    static void stepRefersTo(int at) {
        WeakReference<Item> weak = (WeakReference<Item>) WEAK[at];
        PhantomReference<Item> phantom = (PhantomReference<Item>) PHANTOM[at];
        check(weak.refersTo(ITEMS[at]) && phantom.refersTo(ITEMS[at]), "a referent has two addresses");
        if (at % 64 == 0) {
            weak.clear();
            phantom.clear();
            check(weak.refersTo(null) && phantom.refersTo(null), "a referent is not cleared");
            WEAK[at] = new WeakReference<>(ITEMS[at]);
            PHANTOM[at] = new PhantomReference<>(ITEMS[at], null);
        }
    }

    /** An item that marking has yet to reach moves to where it has been, and old items get young ones. */
    static void stepStore(int at) {
        int other = at * 7919 % COUNT;
        Item first = HELD[at], second = HELD[other];
        HELD[at] = second;
        HELD[other] = first;
        checkWhole(first);
        // This is rare, so that a young item stays for several collections, and no neighbour has dirtied its card.
        if ((at + clock) % 4096 == 0) second.next = new Item(~second.number);
    }

    static void stepSwap(int at) {
        Item item = ITEMS[at];
        check(SWAPPED.compareAndSet(at, item, null), "a swap has failed");
        check(SWAPPED.getAndSet(at, item) == null && SWAPPED.getAndSet(at, item) == item, "a swap has lost its item");
        check(new AtomicReferenceArray<Item>(1).compareAndExchange(0, null, item) == null, "a new array is not empty");
    }

    /** A copy is made of one that nothing has read since its items moved, and is read only much later. */
    static void stepClone(int at) {
        if (at % 64 != 0) return;
        int slot = (at / 64 * 31 + clock * 257) % COPIES.length;
        for (Item item : COPIES[slot]) checkWhole(item);
        Item[] copy = Arrays.copyOf(COPIES[(slot + 1999) % COPIES.length], 4).clone();
        copy[clock % 4] = clock % 2 == 0 ? item(at) : ITEMS[at].copy();
        COPIES[slot] = copy;
    }

    /** As `stepClone`. Fresh items leave garbage among the others, so that those keep moving. */
    static void stepCloneInstance(int at) {
        if (at % 16 != 0) return;
        int slot = (at / 16 * 31 + clock * 257) % CLONES.length;
        if (CLONES[slot] != null) checkWhole(CLONES[slot]);
        Item original = CLONES[(slot + 1999) % CLONES.length];
        CLONES[slot] = (original == null || (at / 16 + clock) % 3 == 0 ? item(at) : original).copy();
    }

    static void stepArraycopy(int at) {
        if (at % 8 != 0) return;
        int other = at * 7919 % (COUNT - 8);
        if (Math.abs(at - other) < 8) return;
        Item[] saved = new Item[8];
        System.arraycopy(HELD, at, saved, 0, 8);
        System.arraycopy(HELD, other, HELD, at, 8);
        System.arraycopy(saved, 0, HELD, other, 8);
        for (Item item : saved) checkWhole(item);
    }

    static void stepFinalize(int at) {
        if (at % 256 == 0) garbage = new Mortal();
        check(!Mortal.hasLostField, "a finalizer has lost a field");
    }

    private static void prepare(String step) {
        for (int at = 0; at < COUNT; at++) {
            SWAPPED.set(at, SAME_ITEMS[at] = ITEMS[at] = item(at));
            // The gaps make a collector want to move what is between them.
            garbage = new byte[96];
            HELD[at] = item(at);
            WEAK[at] = new WeakReference<>(step.equals("Get") ? HELD[at] : ITEMS[at]);
            PHANTOM[at] = new PhantomReference<>(ITEMS[at], null);
        }
        Arrays.setAll(COPIES, slot -> new Item[] {item(slot), item(slot), item(slot), item(slot)});
    }

    private static IntConsumer step(String name) {
        return switch (name) {
            case "Load" -> Barriers::stepLoad;
            case "Handle" -> Barriers::stepHandle;
            case "Get" -> Barriers::stepGet;
            case "RefersTo" -> Barriers::stepRefersTo;
            case "Store" -> Barriers::stepStore;
            case "Swap" -> Barriers::stepSwap;
            case "Clone" -> Barriers::stepClone;
            case "CloneInstance" -> Barriers::stepCloneInstance;
            case "Arraycopy" -> Barriers::stepArraycopy;
            case "Finalize" -> Barriers::stepFinalize;
            default -> throw new IllegalArgumentException(name);
        };
    }

    private static void repeat(IntConsumer step, int collections) {
        List<GarbageCollectorMXBean> cycles = ManagementFactory.getGarbageCollectorMXBeans().stream()
                .filter(bean -> bean.getName().endsWith("Cycles")).toList();
        long end = Long.MAX_VALUE;
        for (int pass = 0; cycles.stream().mapToLong(GarbageCollectorMXBean::getCollectionCount).sum() < end; pass++) {
            for (int at = 0; at < COUNT; at++) {
                step.accept(at);
                if (at % BATCH == 0) garbage = new byte[256];
            }
            clock++;
            // By then the step is compiled.
            if (pass == 2) end = cycles.stream().mapToLong(GarbageCollectorMXBean::getCollectionCount).sum() + collections;
        }
    }

    public static void main(String[] args) {
        for (String name : List.of(args).subList(1, args.length)) {
            prepare(name);
            ScopedValue.where(SCOPED, ITEMS[0]).run(() -> repeat(step(name), Integer.parseInt(args[0])));
            System.out.println(name + " held");
        }
    }
}
