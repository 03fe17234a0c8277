import java.util.Arrays;
import java.util.Locale;
import java.util.Random;

/** Conditional stores, and running minima with their indices: Dijkstra, Floyd and Warshall, and a peak search. */
public class ShortestPaths {
    private static final int NODES = 800, SMALL = 160, FAR = 1 << 29;

    private final int[][] weights = new int[NODES][NODES], table = new int[SMALL][SMALL];
    private final int[] distance = new int[NODES], parent = new int[NODES];
    private final boolean[] settled = new boolean[NODES];
    private final float[] samples = new float[30_000];

    ShortestPaths() {
        Random random = new Random(22);
        for (int[] row : weights) {
            for (int j = 0; j < NODES; j++) row[j] = 1 + random.nextInt(10_000);
        }
        for (int i = 0; i < samples.length; i++) samples[i] = (float) random.nextDouble();
    }

    int nearestUnsettled() {
        int best = FAR, nearest = -1;
        for (int node = 0; node < distance.length; node++) {
            if (!settled[node] && distance[node] < best) {
                best = distance[node];
                nearest = node;
            }
        }
        return nearest;
    }

    void relax(int from) {
        int[] row = weights[from];
        int base = distance[from];
        for (int to = 0; to < row.length; to++) {
            if (base + row[to] < distance[to]) {
                distance[to] = base + row[to];
                parent[to] = from;
            }
        }
    }

    long dijkstra(int source) {
        Arrays.fill(distance, FAR);
        Arrays.fill(parent, -1);
        Arrays.fill(settled, false);
        distance[source] = 0;
        for (int node = nearestUnsettled(); node >= 0; node = nearestUnsettled()) {
            settled[node] = true;
            relax(node);
        }
        long sum = 0;
        for (int node = 0; node < NODES; node++) sum = sum * 31 + distance[node] + parent[node];
        return sum;
    }

    long allPairs() {
        for (int i = 0; i < SMALL; i++) System.arraycopy(weights[i], 0, table[i], 0, SMALL);
        for (int k = 0; k < table.length; k++) {
            for (int i = 0; i < table.length; i++) {
                for (int j = 0; j < table.length; j++) {
                    if (table[i][k] + table[k][j] < table[i][j]) table[i][j] = table[i][k] + table[k][j];
                }
            }
        }
        long sum = 0;
        for (int[] row : table) sum = sum * 31 + row[SMALL / 2];
        return sum;
    }

    static int peak(float[] samples, int from, int to) {
        int best = from;
        for (int i = from + 1; i < to; i++) {
            if (samples[i] > samples[best]) best = i;
        }
        return best;
    }

    long iteration() {
        long sum = allPairs();
        for (int source = 0; source < 6; source++) sum = sum * 31 + dijkstra(source);
        for (int window = 0; window < 1000; window++) sum = sum * 31 + peak(samples, 25 * window, 25 * window + 4000);
        return sum;
    }

    // The measuring protocol: the same in every workload.
    public static void main(String[] args) throws Exception {
        double seconds = args.length > 0 ? Double.parseDouble(args[0]) : 10;
        ShortestPaths workload = new ShortestPaths();
        long[] nanos = new long[1024];
        int count = 0;
        long checksum = 0;
        long deadline = System.nanoTime() + (long) (seconds * 1e9);
        do {
            long start = System.nanoTime();
            long result = workload.iteration();
            long elapsed = System.nanoTime() - start;
            if (count == 0) {
                checksum = result;
            } else if (result != checksum) {
                System.err.println("iteration " + count + " gave " + result + ", expected " + checksum);
                System.exit(1);
            }
            if (count == nanos.length) nanos = Arrays.copyOf(nanos, 2 * count);
            nanos[count++] = elapsed;
        } while (System.nanoTime() - deadline < 0);

        long[] tail = Arrays.copyOfRange(nanos, count - Math.max(1, count / 4), count);
        Arrays.sort(tail);
        Arrays.sort(nanos, 0, count);
        double median = (tail[(tail.length - 1) / 2] + tail[tail.length / 2]) / 2.0;
        System.out.println("checksum " + checksum);
        System.out.println("iterations " + count);
        System.out.println(String.format(Locale.ROOT, "best_ms %.3f", nanos[0] / 1e6));
        System.out.println(String.format(Locale.ROOT, "steady_ms %.3f", median / 1e6));
    }
}
