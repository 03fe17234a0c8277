import java.lang.ref.Reference;
import java.lang.ref.SoftReference;
import java.lang.ref.WeakReference;
import java.util.Arrays;
import java.util.Map;
import java.util.WeakHashMap;

/** Weak and soft references, and the thread locals that are built on them. */
final class References {
    public static void main(String[] args) throws Exception {
        String[] keys = new String[256];
        Arrays.setAll(keys, i -> "key" + i);
        Reference<?>[] weak = Arrays.stream(keys).map(WeakReference::new).toArray(Reference<?>[]::new);
        Reference<?>[] soft = Arrays.stream(keys).map(SoftReference::new).toArray(Reference<?>[]::new);
        Map<String, Integer> map = new WeakHashMap<>();
        for (String key : keys) map.put(key, key.length());
        ThreadLocal<?>[] locals = Arrays.stream(keys).map(it -> ThreadLocal.withInitial(() -> it)).toArray(ThreadLocal<?>[]::new);
        Harness harness = new Harness(200);
        harness.part("weakGet", () -> {
            long sum = 0;
            for (int i = 0; i < keys.length; i++) sum += weak[i].get() == keys[i] ? i : -1;
            return sum;
        });
        harness.part("softGet", () -> {
            long sum = 0;
            for (int i = 0; i < keys.length; i++) sum += soft[i].get() == keys[i] ? i : -1;
            return sum;
        });
        harness.part("refersTo", () -> {
            long sum = 0;
            for (Reference<?> reference : weak) sum += reference.refersTo(null) ? -1 : 1;
            return sum;
        });
        harness.part("clear", () -> {
            long sum = 0;
            for (String key : keys) {
                WeakReference<String> reference = new WeakReference<>(key);
                reference.clear();
                sum += reference.refersTo(null) ? 1 : -1;
            }
            return sum;
        });
        harness.part("weakHashMap", () -> {
            long sum = 0;
            for (String key : keys) sum += map.get(key);
            return sum;
        });
        harness.part("threadLocal", () -> {
            long sum = 0;
            for (int i = 0; i < keys.length; i++) sum += locals[i].get() == keys[i] ? i : -1;
            return sum;
        });
        harness.run(args);
    }
}
