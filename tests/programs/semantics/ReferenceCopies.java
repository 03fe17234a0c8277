import java.util.Arrays;

/** Copies of references between young and old arrays, with every way in which one can fail. */
public class ReferenceCopies {
    private static final Object[] OLD = new Object[64];

    static int copy(Object source, int from, Object destination, int to, int count) {
        try {
            System.arraycopy(source, from, destination, to, count);
            return 0;
        } catch (NullPointerException e) {
            return 1;
        } catch (IndexOutOfBoundsException e) {
            return 2;
        } catch (ArrayStoreException e) {
            return 3;
        }
    }

    static int copyOf(Object[] original, int from, int to, Class<? extends Object[]> type) {
        try {
            Object[] copy = Arrays.copyOfRange(original, from, to, type);
            return Arrays.hashCode(copy) + copy.getClass().getName().hashCode();
        } catch (ArrayStoreException e) {
            return 1;
        } catch (ClassCastException e) {
            return 2;
        }
    }

    @SuppressWarnings("unchecked")
    static Class<? extends Object[]> arrayClass(int choice) {
        Class<?>[] classes = {String[].class, CharSequence[].class, Comparable[].class, Integer[].class, int[].class};
        return (Class<? extends Object[]>) classes[choice % classes.length];
    }

    static String text(char[] chars, int first, int count) {
        return new String(chars, first, count);
    }

    public static void main(String[] args) {
        int[] edges = {0, 1, 3, 7, 8, 9, -1, Integer.MAX_VALUE, Integer.MIN_VALUE};
        long digest = 0;
        System.gc();
        for (int i = 0; i < 60_000; i++) {
            Object[] young = new Object[8];
            for (int slot = 0; slot < young.length; slot++) young[slot] = slot == 5 ? (Object) i : "s" + (i + slot);
            Object[] others = {young, new Object[8], OLD, new String[8], new int[8], null, "no array"};
            Object destination = others[i % others.length];
            int from = edges[i / 7 % edges.length];
            int to = edges[i / 63 % edges.length];
            int count = edges[i / 567 % edges.length];
            digest = digest * 31 + copy(young, from, destination, to, count);
            digest = digest * 31 + copy(destination, to, young, from, count);
            digest = digest * 31 + copyOf(young, i % 7, i % 7 + i % 11, arrayClass(i / 77));
            digest = digest * 31 + copyOf(new Object[] {null, "a", null, "b"}, i % 3, 2 + i % 4, arrayClass(i));
            digest = digest * 31 + Arrays.hashCode(young) + Arrays.hashCode(OLD);
            digest = digest * 31 + text(new char[] {'a', '\u20ac', (char) i, 'z'}, i & 1, 2 + (i >> 1 & 1)).hashCode();
        }
        System.out.println(digest);
    }
}
