package lanner.agent.install;

import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import jdk.vm.ci.code.InstalledCode;
import jdk.vm.ci.hotspot.HotSpotNmethod;
import jdk.vm.ci.meta.ResolvedJavaMethod;
import lanner.agent.vm.InliningBans;
import lanner.agent.vm.Vm;

/** Remembers installed code. Only the method's class holds the code strongly, so that class can still unload. */
public final class Installations {
    private static final class Entry extends WeakReference<InstalledCode> {
        final int id;

        Entry(int id, InstalledCode code) {
            super(code);
            this.id = id;
        }
    }

    private static final class ByClass extends ClassValue<List<InstalledCode>> {
        @Override
        protected List<InstalledCode> computeValue(Class<?> holder) {
            return new ArrayList<>();
        }
    }

    private static final ByClass BY_CLASS = new ByClass();
    private static final List<Entry> ALL = new ArrayList<>();

    private Installations() {}

    public static synchronized void track(int id, ResolvedJavaMethod method, InstalledCode code) {
        BY_CLASS.get(Vm.mirror(method.getDeclaringClass())).add(code);
        ALL.add(new Entry(id, code));
    }

    /** Gives the methods of these compilations back to C2. Null stands for all of them. */
    public static void release(int[] ids) {
        // This runs outside the lock, since invalidating waits for every thread.
        for (Entry entry : find(ids)) {
            CodeSwitch.remove(entry.id);
            InstalledCode code = entry.get();
            if (code == null) continue;
            InliningBans.lift(((HotSpotNmethod) code).getMethod());
            // Code that has failed in one thread takes no more calls, but other threads may still be in it.
            if (code.isAlive()) code.invalidate();
        }
    }

    /** Installed code holds JVMCI's object for its class, which would otherwise keep all of that class's methods. */
    public static void shrink() {
        for (Entry entry : find(null)) {
            InstalledCode code = entry.get();
            if (code != null) Vm.dropCachedMethods(((HotSpotNmethod) code).getMethod().getDeclaringClass());
        }
    }

    private static synchronized List<Entry> find(int[] ids) {
        List<Entry> found = new ArrayList<>();
        for (Entry entry : ALL) {
            boolean isWanted = ids == null;
            for (int i = 0; !isWanted && i < ids.length; i++) isWanted = ids[i] == entry.id;
            if (isWanted) found.add(entry);
        }
        return found;
    }

    /** Returns the compilations whose code was invalidated. Code that was unloaded with its class does not count. */
    public static synchronized int[] invalidated() {
        int[] ids = new int[ALL.size()];
        int count = 0;
        for (Entry entry : ALL) {
            InstalledCode code = entry.get();
            // Code that the agent itself invalidates loses its address, but still claims to be valid.
            if (code != null && !(code.isValid() && code.isAlive())) ids[count++] = entry.id;
        }
        return Arrays.copyOf(ids, count);
    }
}
