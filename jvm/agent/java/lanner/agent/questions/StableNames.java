package lanner.agent.questions;

import java.util.Arrays;
import jdk.vm.ci.hotspot.HotSpotConstantPool;
import jdk.vm.ci.hotspot.HotSpotResolvedJavaMethod;
import lanner.agent.vm.LoadedClasses;
import lanner.agent.vm.Vm;
import lanner.agent.vm.VmNames;

/** Gives a class the same name in every run. A name only finds the class, which is validated afterwards. */
final class StableNames extends ClassValue<String> {
    private static final long UTF8 = VmNames.get("JVM_CONSTANT_Utf8");
    private static final StableNames HIDDEN = new StableNames();

    private StableNames() {}

    static String of(Class<?> type) {
        return type.isHidden() ? HIDDEN.get(type) : type.getName();
    }

    /** Names a loader by its class, since asking for its own name could run the application's code. */
    static String loader(Class<?> type) {
        ClassLoader loader = type.getClassLoader();
        return loader == null ? "" : LoadedClasses.stem(loader.getClass().getName());
    }

    @Override
    protected String computeValue(Class<?> type) {
        long digest = 0;
        HotSpotConstantPool pool = (HotSpotConstantPool) Vm.type(type).getConstantPool();
        for (int index = 1; index < pool.length(); index++) {
            String text = PoolClasses.tag(pool, index) == UTF8 ? pool.lookupUtf8(index) : "";
            // The VM adds the class's name with its address to the pool, and that differs from run to run.
            if (!text.isEmpty() && !text.contains("+0x")) digest = mix(digest + text.hashCode());
        }
        // The methods' digests are summed, since the order of methods depends on addresses.
        for (HotSpotResolvedJavaMethod method : Vm.declaredMethods(type)) {
            byte[] code = method.getCode();
            if (code != null) digest += mix(Arrays.hashCode(Bytecode.withoutPoolIndices(code)));
        }
        return LoadedClasses.stem(type.getName()) + "/" + Long.toHexString(digest);
    }

    private static long mix(long value) {
        return Long.rotateLeft(value * 0x9e37_79b9_7f4a_7c15L, 29);
    }
}
