import java.lang.management.ManagementFactory;
import java.lang.management.MonitorInfo;
import java.lang.management.ThreadInfo;
import java.util.Arrays;
import java.util.concurrent.locks.LockSupport;
import javax.management.JMException;
import javax.management.ObjectName;

/** Stack traces and thread dumps show each inlined method, its line and its monitors. */
final class Traces {
    static final class Outer {}

    static final class Inner {}

    static final Outer OUTER = new Outer();
    static final Inner INNER = new Inner();

    static volatile boolean isHeld;
    static volatile int spins;

    static Object throwing(int i) {
        try {
            return divide(i) + 1;
        } catch (RuntimeException thrown) {
            return Arrays.asList(thrown.getStackTrace()).subList(0, 3);
        }
    }

    static int divide(int i) {
        if (i == 1) throw new IllegalStateException();
        return 6 / i;
    }

    static void parking() {
        synchronized (OUTER) {
            middle();
        }
    }

    static synchronized void middle() {
        synchronized (INNER) {
            opaquePark();
        }
    }

    static void opaquePark() {
        while (isHeld) LockSupport.park();
    }

    static void blocking() {
        synchronized (OUTER) {
            enter();
        }
    }

    static void enter() {
        // On one line, since the interpreter reports the instruction after the one that blocks.
        synchronized (INNER) { spins = 0; }
    }

    static void spinning(int limit) {
        synchronized (OUTER) {
            spin(limit);
        }
    }

    static void spin(int limit) {
        for (int i = 0; i != limit && isHeld; i += 2) spins = 1;
    }

    static void print(String text) {
        System.out.println(text.replaceAll("0x\\w+", "ADDRESS"));
    }

    static void dump(Thread thread) throws JMException {
        System.out.println(Arrays.toString(thread.getStackTrace()));
        long[] ids = {thread.threadId()};
        ThreadInfo info = ManagementFactory.getThreadMXBean().getThreadInfo(ids, true, false)[0];
        print(info.getThreadState() + " " + Arrays.toString(info.getStackTrace()));
        for (MonitorInfo it : info.getLockedMonitors()) {
            System.out.println(it.getClassName() + " at " + it.getLockedStackDepth() + " " + it.getLockedStackFrame());
        }
        // What jstack prints, without its heading.
        var commands = new ObjectName("com.sun.management:type=DiagnosticCommand");
        String all = (String) ManagementFactory.getPlatformMBeanServer()
                .invoke(commands, "threadPrint", new Object[] {null}, new String[] {String[].class.getName()});
        int start = all.indexOf('\n', all.indexOf('"' + thread.getName() + '"'));
        print(all.substring(start, all.indexOf("\n\n", start)));
    }

    static Thread start(String name, Runnable body, Thread.State state) throws InterruptedException {
        Thread thread = Thread.ofPlatform().name(name).start(body);
        while (thread.getState() != state) Thread.sleep(1);
        return thread;
    }

    static void release(Thread thread) throws InterruptedException {
        isHeld = false;
        LockSupport.unpark(thread);
        thread.join();
    }

    public static void main(String[] args) throws InterruptedException, JMException {
        Tally.print("thrown", i -> throwing(i % 3));
        for (int i = 0; i < Tally.CALLS; i++) {
            isHeld = false;
            parking();
            blocking();
            isHeld = i % 2 == 0;
            spinning(4);
        }

        isHeld = true;
        Thread thread = start("parked", Traces::parking, Thread.State.WAITING);
        dump(thread);
        release(thread);

        synchronized (INNER) {
            thread = start("blocked", Traces::blocking, Thread.State.BLOCKED);
            dump(thread);
        }
        release(thread);

        isHeld = true;
        thread = start("spinning", () -> spinning(-1), Thread.State.RUNNABLE);
        while (spins == 0) Thread.sleep(1);
        dump(thread);
        release(thread);
    }
}
