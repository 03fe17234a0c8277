import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;

/** Runs a loop in a thread of its own. */
final class Spinner {
    private static final long HEAD_START_MILLIS = 100;

    private Spinner() {}

    /** Returns once the loop has had time to start. If it starts late, the result is still the expected one. */
    static <T> Future<T> start(Callable<T> loop) throws InterruptedException {
        CountDownLatch started = new CountDownLatch(1);
        FutureTask<T> task = new FutureTask<>(() -> {
            started.countDown();
            return loop.call();
        });
        Thread.ofPlatform().daemon().start(task);
        started.await();
        Thread.sleep(HEAD_START_MILLIS);
        return task;
    }
}
