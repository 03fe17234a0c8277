/** A write is whole, even if it changes only one byte. Mixed with a write of 0 or -1, half of one would show. */
public class TornWrite {
    static final int[] ELEMENT = new int[1];
    static int global;

    int field;
    short small;

    void flip() {
        field ^= 0x100;
        small ^= 0x100;
        global ^= 0x100;
        ELEMENT[0] ^= 0x100;
    }

    void put(int value) {
        field = value;
        small = (short) value;
        global = value;
        ELEMENT[0] = value;
    }

    boolean isWhole() { return isWhole(field) & isWhole(small) & isWhole(global) & isWhole(ELEMENT[0]); }

    static boolean isWhole(int value) { return (value | 0x100) == 0x100 || (value | 0x100) == -1; }

    public static void main(String[] args) throws Exception {
        TornWrite shared = new TornWrite();
        int[] turn = {0};
        Race.run(20_000, shared::flip, () -> {
            shared.put(-(turn[0]++ & 1));
            return shared.isWhole() & shared.isWhole() & shared.isWhole();
        });
    }
}
