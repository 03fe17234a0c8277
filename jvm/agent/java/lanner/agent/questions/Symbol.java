package lanner.agent.questions;

import java.lang.ref.WeakReference;
import jdk.vm.ci.hotspot.HotSpotResolvedJavaMethod;
import jdk.vm.ci.hotspot.HotSpotResolvedObjectType;
import lanner.agent.vm.Vm;
import lanner.agent.vm.WeakMethod;

/** A class, a method or an object in a {@link SymbolTable}. It is held strongly only while it is in use. */
final class Symbol {
    static final int CLASS = 0;
    static final int METHOD = 1;
    static final int OBJECT = 2;

    private final int kind;
    /** This is null after {@link #loosen}, and then one of the next two is set. */
    private Object held;
    private WeakReference<Object> weakMirrorOrObject;
    private WeakMethod weakMethod;

    Symbol(int kind, Object value) {
        this.kind = kind;
        held = value;
    }

    boolean isHeld() {
        return held != null;
    }

    /** Returns null if it is gone. */
    Object hold() {
        if (held != null) return held;
        held = kind == METHOD ? weakMethod.get() : weakMirrorOrObject.get();
        if (kind == CLASS && held != null) held = Vm.type((Class<?>) held);
        return held;
    }

    void loosen() {
        if (kind == METHOD) {
            if (weakMethod == null) weakMethod = new WeakMethod((HotSpotResolvedJavaMethod) held);
        } else if (weakMirrorOrObject == null) {
            Object target = kind == CLASS ? Vm.mirror((HotSpotResolvedObjectType) held) : held;
            weakMirrorOrObject = new WeakReference<>(target);
        }
        held = null;
    }

    boolean isObject(Object object) {
        return held != null ? held == object : weakMirrorOrObject.refersTo(object);
    }
}
