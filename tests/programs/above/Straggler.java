import java.io.IOException;
import java.time.Duration;
import java.util.Arrays;

/** One thread stays in a method's code while that code fails in another. It ends only if it is made to leave too. */
public class Straggler {
    /** It is not volatile, so only the interpreter sees it change during the loop. */
    private static boolean isStopped;

    private static final class Late {
        static int one() {
            return 1;
        }
    }

    /** Every number on the way is odd. */
    static int walk(int goal, boolean isLate) {
        if (isLate) return Late.one();
        int x = 1;
        while (!isStopped && x != goal) x = x * 31 + 6;
        return x;
    }

    public static void main(String[] args) throws IOException, InterruptedException {
        int goal = 1;
        for (int i = 0; i < 50; i++) goal = goal * 31 + 6;
        for (int i = 0; i < 50_000; i++) walk(goal, false);
        System.out.println("-- warm");
        System.in.read();

        Thread straggler = Thread.ofPlatform().daemon().start(() -> walk(0, false));
        while (!Arrays.toString(straggler.getStackTrace()).contains("Straggler.walk")) Thread.sleep(10);
        Thread.sleep(200);
        isStopped = true;
        System.out.println("ends by itself: " + straggler.join(Duration.ofMillis(200)));
        walk(0, true);
        System.out.println("ends with the code: " + straggler.join(Duration.ofSeconds(30)));
    }
}
