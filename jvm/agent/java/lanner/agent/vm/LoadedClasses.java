package lanner.agent.vm;

import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.List;
import lanner.agent.state.Starter;

/**
 * Finds classes by name in a snapshot of all loaded classes. Any collection may take the snapshot, so it keeps no class
 * alive. It reads the VM's own names, since {@code Class.getName} would leave a string in the heap for every class.
 */
public final class LoadedClasses {
    private static final long NAME = Starter.vmOffset("Klass::_name");
    private static final long LENGTH = Starter.vmOffset("Symbol::_length");
    private static final long BYTES = Starter.vmOffset("Symbol::_body[0]");
    /** A key is made of this many of a name's last letters and digits. */
    private static final int KEY_LETTERS = 12;

    private record Snapshot(Class<?>[] classes, int[] keys) {}

    private WeakReference<Snapshot> latest = new WeakReference<>(null);
    private boolean isCurrent;

    public LoadedClasses() {}

    /** Drops the slash in a hidden class's name, and what follows it. */
    public static String stem(String name) {
        int slash = name.indexOf('/');
        return slash < 0 ? name : name.substring(0, slash);
    }

    /**
     * Returns the class for which an object's header holds each of these numbers, or null. They are in rising order,
     * without sign. A class may have been unloaded since it was seen, so no number is followed as an address.
     */
    public static Class<?>[] byHeader(int[] headers) {
        long base = VmNames.get("CompilerToVM::Data::Universe_narrow_klass_base");
        long shift = VmNames.get("CompilerToVM::Data::Universe_narrow_klass_shift");
        Class<?>[] found = new Class<?>[headers.length];
        for (Class<?> type : Starter.loadedClasses()) {
            long header = (Vm.address(type) - base) >>> shift;
            // The JDK's own search would get this one's counts in its profile.
            int low = 0;
            int high = headers.length;
            while (low < high) {
                int middle = (low + high) >>> 1;
                if ((headers[middle] & 0xffff_ffffL) < header) low = middle + 1;
                else high = middle;
            }
            if (low < headers.length && (headers[low] & 0xffff_ffffL) == header) found[low] = type;
        }
        return found;
    }

    /** Makes the next search take a new snapshot. */
    public void markStale() {
        isCurrent = false;
    }

    /** Returns the classes whose names have this stem. */
    public List<Class<?>> withStem(String stem) {
        Snapshot snapshot = snapshot();
        int key = key(stem);
        List<Class<?>> found = new ArrayList<>();
        for (int i = 0; i < snapshot.keys.length; i++) {
            Class<?> type = snapshot.classes[i];
            if (snapshot.keys[i] == key && stem(type.getName()).equals(stem)) found.add(type);
        }
        return found;
    }

    private Snapshot snapshot() {
        Snapshot earlier = latest.get();
        if (earlier != null && isCurrent) return earlier;
        Class<?>[] classes = Starter.loadedClasses();
        isCurrent = true;
        // No class in the snapshot can have been unloaded, so an equal count means that none is new.
        if (earlier != null && earlier.classes.length == classes.length) return earlier;
        Snapshot snapshot = new Snapshot(classes, new int[classes.length]);
        for (int i = 0; i < classes.length; i++) snapshot.keys[i] = key(classes[i]);
        latest = new WeakReference<>(snapshot);
        return snapshot;
    }

    private static int key(String stem) {
        int key = 0;
        for (int at = stem.length() - 1, letters = 0; at >= 0 && letters < KEY_LETTERS; at--) {
            if (!isInKey(stem.charAt(at))) continue;
            key = 31 * key + stem.charAt(at);
            letters++;
        }
        return key;
    }

    private static int key(Class<?> type) {
        long name = Vm.UNSAFE.getAddress(Vm.address(type) + NAME);
        int at = Vm.UNSAFE.getChar(name + LENGTH) - 1;
        // The VM ends a hidden class's name with a plus and an address.
        while (type.isHidden() && at > 0 && Vm.UNSAFE.getByte(name + BYTES + at) != '+') at--;
        int key = 0;
        for (int letters = 0; at >= 0 && letters < KEY_LETTERS; at--) {
            byte letter = Vm.UNSAFE.getByte(name + BYTES + at);
            if (!isInKey(letter)) continue;
            key = 31 * key + letter;
            letters++;
        }
        return key;
    }

    /** The VM spells separators, and all beyond ASCII, otherwise than Java does. */
    private static boolean isInKey(int letter) {
        return letter >= '0' && letter <= 'z';
    }
}
