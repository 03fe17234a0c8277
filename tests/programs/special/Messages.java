/** The VM's exceptions keep their messages, the first time and when they have become common. */
final class Messages {
    Messages next;
    int[] cells;
    int value;

    static int field(Messages chain) {
        return inlinedField(chain) + 1;
    }

    static int inlinedField(Messages chain) {
        return chain.next.value;
    }

    static int call(Object receiver) {
        return receiver.toString().length();
    }

    static int element(Messages holder, int index) {
        return holder.cells[index]++ & 0;
    }

    static int lock(Object lock) {
        synchronized (lock) {
            return 1;
        }
    }

    static int raise(RuntimeException thrown) {
        throw thrown;
    }

    static int store(Object[] array, Object value) {
        array[0] = value;
        return ((String) value).length();
    }

    static int sizes(int size) {
        return new int[size].length + 6 / size;
    }

    static int copy(Object from, int length) {
        System.arraycopy(from, 1, new int[4], 0, length);
        return length;
    }

    static char character(String text, int index) {
        return text.charAt(index);
    }

    /** The first input is harmless. The others come only once the method is compiled. */
    static void check(String label, int inputs, Tally.Call call) {
        Tally.print(label, _ -> call.run(0));
        Tally.print(label, i -> call.run(i % inputs));
        Tally.print(label, i -> call.run(i % inputs));
    }

    public static void main(String[] args) {
        Messages empty = new Messages();
        Messages full = new Messages();
        full.next = empty;
        full.cells = new int[2];
        Messages[] chains = {full, empty, null, full, full};
        int[] indexes = {1, 0, 0, 2, -1};
        Object[] texts = {"text", null, 7};
        Object[][] arrays = {new String[1], new Object[1], new String[0]};
        Object[] sources = {new int[4], new int[1], new long[4], "text", null};
        RuntimeException prepared = new IllegalStateException("prepared");

        check("field", 3, i -> field(chains[i]));
        check("call", 2, i -> call(texts[i]));
        check("element", 5, i -> element(chains[i], indexes[i]));
        check("lock", 2, i -> lock(texts[i]));
        check("throw", 2, i -> raise(i == 0 ? prepared : null));
        check("store", 9, i -> store(arrays[i / 3], texts[i % 3]));
        check("sizes", 3, i -> sizes(1 - i));
        check("copy", 6, i -> copy(sources[i % 5], i == 5 ? -1 : 2));
        check("character", 3, i -> character("ab", 1 - 2 * i));
    }
}
