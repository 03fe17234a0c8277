package lanner.agent;

import jdk.internal.misc.Unsafe;

/** Stand-ins for the VM's own, which JVMCI does not export. With no constructor run, nothing can change one. */
final class PreallocatedExceptions {
    private static final Class<?>[] CLASSES = {
        NullPointerException.class, ArrayIndexOutOfBoundsException.class, ArithmeticException.class,
        ClassCastException.class, ArrayStoreException.class,
    };
    private static final Object[] INSTANCES = new Object[CLASSES.length];

    private PreallocatedExceptions() {}

    /** Returns null if the VM's options ask for real ones. */
    static synchronized Object named(String name) {
        if (VmNames.get("OmitStackTraceInFastThrow") == 0) return null;
        for (int i = 0; i < CLASSES.length; i++) {
            if (!CLASSES[i].getName().endsWith(name)) continue;
            try {
                if (INSTANCES[i] == null) INSTANCES[i] = Unsafe.getUnsafe().allocateInstance(CLASSES[i]);
                return INSTANCES[i];
            } catch (InstantiationException impossible) {
                Caught.note("allocating a shared exception", impossible);
                return null;
            }
        }
        return null;
    }
}
