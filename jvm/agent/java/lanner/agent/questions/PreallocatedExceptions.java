package lanner.agent.questions;

import jdk.internal.misc.Unsafe;
import lanner.agent.state.CaughtExceptions;
import lanner.agent.vm.VmNames;

/**
 * Makes the shared exceptions that compiled code throws with no stack trace, since JVMCI does not export the VM's own.
 * No constructor runs on them, so nothing can change one afterwards.
 */
final class PreallocatedExceptions {
    private static final Class<?>[] CLASSES = {
        NullPointerException.class, ArrayIndexOutOfBoundsException.class, ArithmeticException.class,
        ClassCastException.class, ArrayStoreException.class,
    };
    private static final Object[] INSTANCES = new Object[CLASSES.length];

    private PreallocatedExceptions() {}

    /** Returns null if the VM's options ask for a fresh exception at each throw. */
    static synchronized Object named(String name) {
        if (VmNames.get("OmitStackTraceInFastThrow") == 0) return null;
        for (int i = 0; i < CLASSES.length; i++) {
            if (!CLASSES[i].getName().endsWith(name)) continue;
            try {
                if (INSTANCES[i] == null) INSTANCES[i] = Unsafe.getUnsafe().allocateInstance(CLASSES[i]);
                return INSTANCES[i];
            } catch (InstantiationException impossible) {
                CaughtExceptions.note("allocating a shared exception", impossible);
                return null;
            }
        }
        return null;
    }
}
