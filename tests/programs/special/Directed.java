/** Callees for compile commands to name. */
final class Directed {
    static int root(int x) {
        int sum = plain(x) + kept(x) + banned(x);
        consume(x * x);
        return x % 500 == 0 ? sum + rare(x) : sum;
    }

    static void consume(int x) {}

    static int plain(int x) {
        return x + 1;
    }

    static int kept(int x) {
        return x * 3;
    }

    static int banned(int x) {
        return x ^ 5;
    }

    /** Too large for so cold a call, unless a command says otherwise. */
    static int rare(int x) {
        x = (x ^ x >>> 16) * 0x45d9f3b + (x << 3);
        x = (x ^ x >>> 15) * 0x119de1f3 + (x << 5);
        x = (x ^ x >>> 14) * 0x2c1b3c6d + (x << 7);
        return (x ^ x >>> 13) * 0x297a2d39 + (x << 9);
    }

    public static void main(String[] args) {
        long sum = 0;
        for (int i = 0; i < 2 * Tally.CALLS; i++) sum += root(i);
        System.out.println(sum);
    }
}
