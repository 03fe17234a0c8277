package lanner.agent.questions;

import jdk.vm.ci.hotspot.HotSpotResolvedJavaMethod;
import jdk.vm.ci.meta.JavaType;
import jdk.vm.ci.meta.JavaTypeProfile;
import jdk.vm.ci.meta.ResolvedJavaType;
import lanner.agent.vm.LoadedClasses;
import lanner.agent.vm.Vm;
import lanner.agent.wire.Wire;

/** Answers the questions that only the validation of cached code asks. Null means unknown. */
final class Validation {
    private Validation() {}

    static Wire.Answer answer(Wire.Question question, SymbolTable symbols) {
        if (question instanceof Wire.Question.Link link) {
            HotSpotResolvedJavaMethod method = symbols.method(link.value().method());
            Wire.Linked target =
                    new Linker(method, new PoolClasses(method), symbols).link(method.getCode(), link.value().bci());
            return target == null ? null : new Wire.Answer.Link(target);
        }
        if (question instanceof Wire.Question.Outline outline) {
            Wire.Body body = Bodies.outline(symbols.method(outline.value()), symbols);
            return body == null ? null : new Wire.Answer.Body(body);
        }
        if (question instanceof Wire.Question.IsInitialized test) {
            return new Wire.Answer.Flag(symbols.type(test.value()).isInitialized());
        }
        if (question instanceof Wire.Question.ResultClass resultOf) {
            HotSpotResolvedJavaMethod method = symbols.method(resultOf.value());
            return type(method.getSignature().getReturnType(method.getDeclaringClass()), symbols);
        }
        if (question instanceof Wire.Question.LoadedClass wanted) return type(loadedClass(wanted, symbols), symbols);
        if (question instanceof Wire.Question.DeclaredMethod wanted) {
            for (HotSpotResolvedJavaMethod method : Vm.declaredMethods(Vm.mirror(symbols.type(wanted.type())))) {
                if (method.getName().equals(wanted.name())
                        && method.getSignature().toMethodDescriptor().equals(wanted.descriptor())) {
                    return new Wire.Answer.Method(symbols.methodId(method));
                }
            }
        }
        return null;
    }

    private static ResolvedJavaType loadedClass(Wire.Question.LoadedClass question, SymbolTable symbols) {
        Wire.Place place = question.seenAt();
        JavaTypeProfile profile =
                place == null ? null : symbols.method(place.method()).getProfilingInfo().getTypeProfile(place.bci());
        if (profile != null) {
            for (JavaTypeProfile.ProfiledType seen : profile.getTypes()) {
                ResolvedJavaType type = seen.getType();
                if (matches(Vm.mirror(type), question.name(), question.loader())) return type;
            }
        }
        Class<?> only = only(symbols.loaded, question.name(), question.loader());
        // With the class of another loader, the compiler can name that loader as the reason for the miss.
        if (only == null) only = only(symbols.loaded, question.name(), null);
        return only == null ? null : Vm.type(only);
    }

    /** Returns null if no class matches, or if several do. A null loader matches any loader. */
    private static Class<?> only(LoadedClasses loaded, String stableName, String loader) {
        Class<?> found = null;
        for (Class<?> type : loaded.withStem(LoadedClasses.stem(stableName))) {
            if (!matches(type, stableName, loader)) continue;
            if (found != null) return null;
            found = type;
        }
        return found;
    }

    /** A hidden class is not named before it is linked, since its name depends on its methods. */
    private static boolean matches(Class<?> type, String stableName, String loader) {
        if (type.isHidden() && !Vm.type(type).isLinked()) return false;
        return StableNames.of(type).equals(stableName) && (loader == null || StableNames.loader(type).equals(loader));
    }

    private static Wire.Answer type(JavaType type, SymbolTable symbols) {
        Integer id = symbols.classIdIfLoaded(type);
        return id == null ? null : new Wire.Answer.Class(id);
    }
}
