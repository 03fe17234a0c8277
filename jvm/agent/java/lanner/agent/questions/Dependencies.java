package lanner.agent.questions;

import jdk.vm.ci.meta.Assumptions;
import jdk.vm.ci.meta.Assumptions.Assumption;
import lanner.agent.vm.Vm;
import lanner.agent.wire.Wire;

/** Translates assumptions between JVMCI's form and the compiler's. */
public final class Dependencies {
    private Dependencies() {}

    static Wire.Assumption[] toWire(Assumptions assumptions, SymbolTable symbols) {
        Assumption[] all = assumptions.toArray();
        Wire.Assumption[] translated = new Wire.Assumption[all.length];
        for (int i = 0; i < all.length; i++) translated[i] = toWire(all[i], symbols);
        return translated;
    }

    public static Assumption[] fromWire(Wire.Assumption[] all, SymbolTable symbols) {
        Assumption[] translated = new Assumption[all.length];
        for (int i = 0; i < all.length; i++) translated[i] = fromWire(all[i], symbols);
        return translated;
    }

    private static Wire.Assumption toWire(Assumption assumption, SymbolTable symbols) {
        if (assumption instanceof Assumptions.LeafType leaf) {
            return new Wire.Assumption.LeafType(symbols.classId(leaf.context));
        }
        if (assumption instanceof Assumptions.ConcreteSubtype concrete) {
            return new Wire.Assumption.ConcreteSubtype(
                    symbols.classId(concrete.context), symbols.classId(concrete.subtype));
        }
        if (assumption instanceof Assumptions.ConcreteMethod concrete) {
            return new Wire.Assumption.ConcreteMethod(symbols.methodId(concrete.method),
                    symbols.classId(concrete.context), symbols.methodId(concrete.impl));
        }
        if (assumption instanceof Assumptions.NoFinalizableSubclass unfinalized) {
            return new Wire.Assumption.NoFinalizableSubclass(symbols.classId(unfinalized.receiverType));
        }
        Assumptions.CallSiteTargetValue binding = (Assumptions.CallSiteTargetValue) assumption;
        return new Wire.Assumption.CallSiteTarget(
                symbols.objectId(Vm.unwrap(binding.callSite)), symbols.objectId(Vm.unwrap(binding.methodHandle)));
    }

    private static Assumption fromWire(Wire.Assumption assumption, SymbolTable symbols) {
        if (assumption instanceof Wire.Assumption.LeafType leaf) {
            return new Assumptions.LeafType(symbols.type(leaf.value()));
        }
        if (assumption instanceof Wire.Assumption.ConcreteSubtype concrete) {
            return new Assumptions.ConcreteSubtype(symbols.type(concrete.context()), symbols.type(concrete.subtype()));
        }
        if (assumption instanceof Wire.Assumption.ConcreteMethod concrete) {
            return new Assumptions.ConcreteMethod(symbols.method(concrete.method()),
                    symbols.type(concrete.context()), symbols.method(concrete.implementation()));
        }
        if (assumption instanceof Wire.Assumption.NoFinalizableSubclass unfinalized) {
            return new Assumptions.NoFinalizableSubclass(symbols.type(unfinalized.value()));
        }
        Wire.Assumption.CallSiteTarget binding = (Wire.Assumption.CallSiteTarget) assumption;
        return new Assumptions.CallSiteTargetValue(
                Vm.wrap(symbols.object(binding.site())), Vm.wrap(symbols.object(binding.target())));
    }
}
