package lanner.agent;

import jdk.vm.ci.meta.Assumptions;
import jdk.vm.ci.meta.Assumptions.Assumption;

/** Translates assumptions between JVMCI's form and the compiler's. */
final class Dependencies {
    private Dependencies() {}

    static Wire.Assumption[] toWire(Assumptions assumptions, SymbolTable symbols) {
        Assumption[] all = assumptions.toArray();
        Wire.Assumption[] translated = new Wire.Assumption[all.length];
        for (int i = 0; i < all.length; i++) translated[i] = toWire(all[i], symbols);
        return translated;
    }

    static Assumption[] fromWire(Wire.Assumption[] all, SymbolTable symbols) {
        Assumption[] translated = new Assumption[all.length];
        for (int i = 0; i < all.length; i++) translated[i] = fromWire(all[i], symbols);
        return translated;
    }

    private static Wire.Assumption toWire(Assumption assumption, SymbolTable symbols) {
        if (assumption instanceof Assumptions.LeafType it) {
            return new Wire.Assumption.LeafType(symbols.classId(it.context));
        }
        if (assumption instanceof Assumptions.ConcreteSubtype it) {
            return new Wire.Assumption.ConcreteSubtype(symbols.classId(it.context), symbols.classId(it.subtype));
        }
        if (assumption instanceof Assumptions.ConcreteMethod it) {
            return new Wire.Assumption.ConcreteMethod(
                    symbols.methodId(it.method), symbols.classId(it.context), symbols.methodId(it.impl));
        }
        if (assumption instanceof Assumptions.NoFinalizableSubclass it) {
            return new Wire.Assumption.NoFinalizableSubclass(symbols.classId(it.receiverType));
        }
        Assumptions.CallSiteTargetValue it = (Assumptions.CallSiteTargetValue) assumption;
        return new Wire.Assumption.CallSiteTarget(
                symbols.objectId(Vm.unwrap(it.callSite)), symbols.objectId(Vm.unwrap(it.methodHandle)));
    }

    private static Assumption fromWire(Wire.Assumption assumption, SymbolTable symbols) {
        if (assumption instanceof Wire.Assumption.LeafType it) {
            return new Assumptions.LeafType(symbols.type(it.value()));
        }
        if (assumption instanceof Wire.Assumption.ConcreteSubtype it) {
            return new Assumptions.ConcreteSubtype(symbols.type(it.context()), symbols.type(it.subtype()));
        }
        if (assumption instanceof Wire.Assumption.ConcreteMethod it) {
            return new Assumptions.ConcreteMethod(
                    symbols.method(it.method()), symbols.type(it.context()), symbols.method(it.implementation()));
        }
        if (assumption instanceof Wire.Assumption.NoFinalizableSubclass it) {
            return new Assumptions.NoFinalizableSubclass(symbols.type(it.value()));
        }
        Wire.Assumption.CallSiteTarget it = (Wire.Assumption.CallSiteTarget) assumption;
        return new Assumptions.CallSiteTargetValue(
                Vm.wrap(symbols.object(it.site())), Vm.wrap(symbols.object(it.target())));
    }
}
