import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.invoke.VarHandle;
import jdk.incubator.vector.IntVector;

/** Small methods whose recordings the snapshot tests compile. {@code scripts/record-samples} runs this. */
public class Samples {
    interface Shape { int area(); }

    record Square(int side) implements Shape {
        public int area() { return side * side; }
    }

    record Strip(int length) implements Shape {
        public int area() { return length; }
    }

    /** It could have subclasses, but none is loaded. */
    static class Account {
        int balance;

        int balance() { return balance; }
    }

    static final class Numbers {
        static int triple(int x) { return 3 * x; }
    }

    static final class Node {
        final Node next;
        int value;

        Node(Node next) { this.next = next; }
    }

    static final class Failure extends Exception {
        private static final long serialVersionUID = 1;
    }

    static final Failure FAILURE = new Failure();
    static final MethodHandle TRIPLE;
    static final VarHandle VALUE;

    static {
        try {
            MethodType type = MethodType.methodType(int.class, int.class);
            TRIPLE = MethodHandles.lookup().findStatic(Numbers.class, "triple", type);
            VALUE = MethodHandles.lookup().findVarHandle(Node.class, "value", int.class);
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    int[] data = new int[100];
    volatile long ticks;

    static int unreached(int x) {
        if (x < 0) return -x;
        return x / (x + 1);
    }

    static int choose(int key) {
        return switch (key) {
            case 0 -> 10;
            case 1 -> 20;
            case 7 -> 70;
            default -> 0;
        };
    }

    static int fewCases(int key, int x) {
        return switch (key) {
            case 0 -> x + 3;
            case 1 -> x ^ 5;
            case 2 -> x * 7;
            case 3 -> x << 1;
            case 4 -> x >> 2;
            default -> x;
        };
    }

    static int handler(int x) {
        try {
            failIfOdd(x);
            return 0;
        } catch (Failure e) {
            return 1;
        }
    }

    static void failIfOdd(int x) throws Failure {
        if (x % 2 == 1) throw FAILURE;
    }

    synchronized void locked() { ticks = 1; }

    static int staticCall(int x) { return Numbers.triple(x) + 1; }

    static int virtualCall(Account account) { return account.balance(); }

    static int handleCall(int x) throws Throwable { return (int) TRIPLE.invokeExact(x); }

    static int dispatch(Shape shape) { return shape.area(); }

    void clear() {
        for (int i = 0; i < data.length; i++) data[i] = 0;
    }

    static int offsetSum(int[] a, int from, int n) {
        int sum = 0;
        for (int i = 0; i < n; i++) sum += a[from + i];
        return sum;
    }

    static Node push(Node list) { return new Node(list); }

    static void link(Object[] array, Object value) { array[0] = value; }

    static int rarelyKept(int x, Node[] kept) {
        Node node = new Node(null);
        node.value = x;
        if (x % 8 == 0) {
            kept[0] = node;
            return 0;
        }
        return node.value / (x + 1);
    }

    static int find(int[] a, int wanted) {
        for (int i = 0; i < a.length; i++) {
            if (a[i] == wanted) return i;
        }
        return -1;
    }

    static void addRows(int[] rows, int[] sums) {
        for (int row = 0; row < 16; row++) {
            for (int i = 0; i < sums.length; i++) sums[i] += rows[row + i];
        }
    }

    static int[] grown(int[] a, int count) {
        int[] copy = new int[2 * count];
        System.arraycopy(a, 0, copy, 0, count);
        return copy;
    }

    static int fenced(int[] a, Object owner) {
        int sum = 0;
        for (int it : a) {
            sum += it;
            java.lang.ref.Reference.reachabilityFence(owner);
        }
        return sum;
    }

    static int longLoop(int n) {
        int sum = 0;
        for (int row = 0; row < n; row++) {
            for (int i = 0; i < 1000; i++) sum += i;
        }
        return sum;
    }

    static long cells(int rows, long columns) {
        long cells = 0;
        for (int row = 0; row < rows; row++) cells += columns;
        return cells;
    }

    static Node last(Node node) {
        while (node.next != null) node = node.next;
        return node;
    }

    static int third(Node node) { return node.next.next.value; }

    abstract static class Polygon implements Shape {
        int area = 3;

        @Override
        public int area() { return area; }
    }

    static final class Triangle extends Polygon {}

    static final class Kite extends Polygon {}

    static int inherited(Shape shape) { return shape.area(); }

    static class Animal {
        int legs() { return 4; }
    }

    static class Cat extends Animal {}

    static final class Lion extends Cat {}

    static final class Tiger extends Cat {}

    static final class Bird extends Animal {
        @Override
        int legs() { return 2; }
    }

    static int inheritedByKin(Animal animal) { return animal.legs(); }

    static void distances(int[] above, int[] row) {
        for (int i = 1; i < row.length; i++) row[i] = Math.min(Math.min(above[i], row[i - 1]) + 1, above[i - 1]);
    }

    /** The next row's number is computed ahead of the inner loop, so nothing is left for the outer latch to do. */
    static void blend(int[] source, int[] target, int rows) {
        for (int y = 0; y < rows; y++) {
            for (int x = 0; x < 60; x++) target[y * 64 + x] = source[y * 64 + x] + source[(y + 1) * 64 + x] * (y + 1);
        }
    }

    static int quotients(int[] a, int divisor) {
        int sum = 0;
        for (int value : a) sum += value / divisor;
        return sum;
    }

    static void histogram(int[] a, int[] counts) {
        for (int value : a) counts[value]++;
    }

    static String[] strings(Object[] objects) { return java.util.Arrays.copyOf(objects, 3, String[].class); }

    /** It is longer than a method that a cold call inlines. */
    static int phase(int[] a) {
        int sum = 0;
        for (int i = 1; i < a.length; i++) sum = 3 * sum + (a[i] ^ a[i - 1] ^ sum >>> 7 ^ i);
        return sum;
    }

    static int phases(int[] a, int rounds) {
        int sum = phase(a);
        for (int i = 0; i < rounds; i++) sum = i % 100 == 0 ? sum + phase(a) : sum * sum + i;
        return sum;
    }

    static void smooth(int[] a, int[] out) {
        for (int x = 0; x < out.length; x++) {
            for (int k = 0; k < 3; k++) out[x] += a[x + k];
        }
    }

    static int indexOfLeast(int[] a) {
        int least = 0;
        for (int i = 1; i < a.length; i++) {
            if (a[i] < a[least]) least = i;
        }
        return least;
    }

    static int positions(int[] a, int[] out) {
        int count = 0;
        for (int i = 0; i < a.length; i++) {
            if ((a[i] & 1) == 0) out[count++] = i;
        }
        return count;
    }

    static int polynomial(int[] a) {
        int hash = 0;
        for (int it : a) hash = 31 * hash + it;
        return hash;
    }

    static double roots(int[] a) {
        double rest = 0;
        for (int it : a) rest -= Math.sqrt(it);
        return rest;
    }

    static int neighbours(int[] a, int i) { return a[i] + a[i + 1] + a[i + 2]; }

    void lockedTwice() {
        locked();
        locked();
    }

    synchronized void lockedWithin() { locked(); }

    static String joined(String a, String b) { return new StringBuilder().append(a).append('=').append(b).toString(); }

    static int byHandle(Node node) {
        VALUE.set(node, 5);
        return node.value;
    }

    static IntVector laneSums(int[] values) {
        IntVector sums = IntVector.zero(IntVector.SPECIES_128);
        for (int i = 0; i < values.length; i += 4) sums = sums.add(IntVector.fromArray(IntVector.SPECIES_128, values, i));
        return sums;
    }

    public static void main(String[] args) throws Throwable {
        Samples samples = new Samples();
        Account account = new Account();
        Shape[] shapes = {new Square(2), new Square(4), new Strip(5)};
        Shape[] polygons = {new Triangle(), new Kite()};
        Node chain = new Node(new Node(new Node(null)));
        int[] valley = new int[100];
        valley[50] = -1;
        int[] rising = java.util.stream.IntStream.range(0, 40).toArray();
        int[] plane = new int[2048], blended = new int[2048];
        Animal[] animals = {new Lion(), new Tiger(), new Bird()};
        for (int i = 0; i < 20_000; i++) {
            unreached(i);
            choose(i % 3);
            fewCases(i % 6, i);
            handler(i);
            samples.locked();
            push(null);
            staticCall(i);
            virtualCall(account);
            handleCall(i);
            dispatch(shapes[i % 3]);
            samples.clear();
            offsetSum(samples.data, 5, 50);
            rarelyKept(i, new Node[1]);
            addRows(samples.data, new int[10]);
            grown(samples.data, 9);
            find(samples.data, i % 4);
            fenced(samples.data, samples);
            link(new Object[1], samples);
            cells(10, i);
            last(chain);
            third(chain);
            inherited(polygons[i % 2]);
            smooth(samples.data, new int[20]);
            indexOfLeast(valley);
            polynomial(valley);
            positions(rising, new int[rising.length]);
            neighbours(samples.data, i % 50);
            roots(samples.data);
            samples.lockedTwice();
            samples.lockedWithin();
            joined("a", "b");
            byHandle(chain);
            inheritedByKin(animals[i % 2]);
            distances(rising, new int[rising.length]);
            blend(plane, blended, 30);
            quotients(rising, 1 + i % 9);
            histogram(rising, new int[rising.length]);
            strings(new Object[] {"a", "b"});
            phases(rising, 5000);
            laneSums(rising);
        }
        longLoop(1000);
    }
}
