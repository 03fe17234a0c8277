/** A field is checked and then used as an index. The access stays in bounds whatever another thread writes. */
public class RacyIndex {
    static final class Quad { int a, b, c, d; }

    static final int[] COUNTS = new int[64];
    static final int[] VALUES = {3, 200_000_000, 3, -1};
    static int turn;

    static long count(Quad[] from, Quad[] to) {
        long sum = 0;
        for (int i = 0; i < from.length; i++) {
            Quad source = from[i], target = to[i];
            int a = source.a, b = source.b, c = source.c, d = source.d;
            sum += a + b + c + d;
            if (c >= 0 && c < 8) {
                int index = c * 7 + 1;
                target.a = a * 7 + 1;
                target.b = b * 7 + 1;
                target.c = index;
                target.d = d * 7 + 1;
                COUNTS[index]++;
            } else {
                sum++;
            }
        }
        return sum;
    }

    public static void main(String[] args) throws Exception {
        Quad shared = new Quad();
        Quad[] from = new Quad[32], to = new Quad[32];
        java.util.Arrays.fill(from, shared);
        java.util.Arrays.setAll(to, i -> new Quad());
        Race.run(20_000, () -> shared.c = VALUES[turn++ & 3], () -> {
            count(from, to);
            return to[0].c == 0 || to[0].c == 22;
        });
    }
}
