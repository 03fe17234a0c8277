/** A vectorized loop keeps its result when it is stopped at its polls. */
final class Polling {
    static int sum(int[] cells, int passes, int factor) {
        int sum = 0;
        for (int pass = 0; pass < passes; pass++) {
            for (int at = 0; at < cells.length; at++) sum += cells[at] * factor ^ pass;
        }
        return sum;
    }

    public static void main(String[] args) {
        int[] cells = new int[20_000];
        for (int at = 0; at < cells.length; at++) cells[at] = at;
        int expected = sum(cells, 10, 3);
        int wrong = 0;
        for (int i = 0; i < 5000; i++) sum(new int[10], 2, 3);

        Thread stopper = Thread.ofPlatform().start(() -> {
            for (int i = 0; i < 200; i++) Thread.getAllStackTraces();
        });
        while (stopper.isAlive()) wrong += sum(cells, 10, 3) == expected ? 0 : 1;
        System.out.println(wrong);
    }
}
