/** A field is read once, and used both beside its neighbours and by itself. Both uses see one value. */
public class TwoValues {
    static final class Quad { int a, b, c, d; }

    static long copy(Quad[] from, Quad[] to, int[] seen) {
        long sum = 0;
        for (int i = 0; i < from.length; i++) {
            Quad source = from[i], target = to[i];
            seen[i] = 0;
            int a = source.a, b = source.b, c = source.c, d = source.d;
            target.a = a + 1;
            target.b = b + 1;
            target.c = c + 1;
            target.d = d + 1;
            seen[i] = c + 1;
            sum += c;
        }
        return sum;
    }

    public static void main(String[] args) throws Exception {
        Quad shared = new Quad();
        Quad[] from = new Quad[32], to = new Quad[32];
        java.util.Arrays.fill(from, shared);
        java.util.Arrays.setAll(to, i -> new Quad());
        int[] seen = new int[32];
        Race.run(20_000, () -> shared.c++, () -> {
            long rest = copy(from, to, seen);
            for (Quad each : to) rest -= each.c - 1;
            return rest == 0;
        });
    }
}
