import java.util.concurrent.ConcurrentHashMap;

/** Has C2 compile a method of the JDK for one class of key, which is not the agent's. */
public final class OneKindOfKey {
    private OneKindOfKey() {}

    public static void main(String[] arguments) {
        // What these two initialize would bring other keys.
        Work.once();
        System.out.println("ready");
        ConcurrentHashMap<Integer, Integer> squares = new ConcurrentHashMap<>();
        for (int i = 0; i < 100_000; i++) squares.computeIfAbsent(i % 8, key -> key * key);
        Work.untilNextStep();
        System.out.println("done");
    }
}
