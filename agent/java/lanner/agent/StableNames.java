package lanner.agent;

import java.util.Arrays;
import jdk.vm.ci.hotspot.HotSpotConstantPool;
import jdk.vm.ci.hotspot.HotSpotResolvedJavaMethod;

/** Names classes alike in every run. They only find a class: what code needs of it is validated afterwards. */
final class StableNames extends ClassValue<String> {
    private static final long UTF8 = VmNames.get("JVM_CONSTANT_Utf8");
    private static final StableNames HIDDEN = new StableNames();

    private StableNames() {}

    static String of(Class<?> type) {
        return type.isHidden() ? HIDDEN.get(type) : type.getName();
    }

    /** Not the loader's own name, which could run the application's code. */
    static String loader(Class<?> type) {
        ClassLoader loader = type.getClassLoader();
        return loader == null ? "" : stem(loader.getClass().getName());
    }

    /** Without what a hidden class's name has behind its slash. */
    static String stem(String name) {
        int slash = name.indexOf('/');
        return slash < 0 ? name : name.substring(0, slash);
    }

    @Override
    protected String computeValue(Class<?> type) {
        long digest = 0;
        HotSpotConstantPool pool = (HotSpotConstantPool) Vm.type(type).getConstantPool();
        for (int index = 1; index < pool.length(); index++) {
            String text = PoolClasses.tag(pool, index) == UTF8 ? pool.lookupUtf8(index) : "";
            // The VM adds the name with the address.
            if (!text.isEmpty() && !text.contains("+0x")) digest = mix(digest + text.hashCode());
        }
        // A sum, since the order of methods depends on addresses.
        for (HotSpotResolvedJavaMethod method : Methods.declaredBy(type)) {
            byte[] code = method.getCode();
            if (code != null) digest += mix(Arrays.hashCode(Bytecode.withoutPoolIndices(code)));
        }
        return new StringBuilder(stem(type.getName())).append('/').append(Long.toHexString(digest)).toString();
    }

    private static long mix(long value) {
        return Long.rotateLeft(value * 0x9e37_79b9_7f4a_7c15L, 29);
    }
}
