/** Clones fresh objects of several classes, while another thread looks how often the VM does that work. */
final class Clones {
    private static final int SAMPLES = 400;

    static class Page implements Cloneable {
        final Object keys = new Object();
        long version = 1;

        final Page copy() {
            try {
                return (Page) clone();
            } catch (CloneNotSupportedException impossible) {
                throw new AssertionError(impossible);
            }
        }
    }

    static final class Leaf extends Page {
        final Object values = keys;
    }

    static final class Branch extends Page {
        int children = 32;
    }

    private static final Page[] PAGES = {new Page(), new Leaf(), new Branch()};

    static void copyAll() {
        for (int i = 0; i < PAGES.length; i++) PAGES[i] = PAGES[i].copy();
    }

    public static void main(String[] args) throws InterruptedException {
        for (int i = 0; i < 200_000; i++) copyAll();
        Thread worker = Thread.ofPlatform().start(() -> {
            while (!Thread.currentThread().isInterrupted()) copyAll();
        });
        int inVm = 0;
        for (int i = 0; i < SAMPLES; i++) {
            Thread.sleep(1);
            StackTraceElement[] stack = worker.getStackTrace();
            if (stack.length > 0 && stack[0].getMethodName().equals("clone")) inVm++;
        }
        worker.interrupt();
        worker.join();
        if (((Leaf) PAGES[1]).values != PAGES[1].keys || ((Branch) PAGES[2]).children != 32) {
            throw new AssertionError("a copy is damaged");
        }
        System.out.println(inVm < SAMPLES / 2 ? "copied in compiled code" : inVm + " samples were in the VM");
    }
}
