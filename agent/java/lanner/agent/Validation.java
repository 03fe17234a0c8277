package lanner.agent;

import jdk.vm.ci.hotspot.HotSpotResolvedJavaMethod;
import jdk.vm.ci.meta.JavaType;
import jdk.vm.ci.meta.JavaTypeProfile;
import jdk.vm.ci.meta.ResolvedJavaType;

/** Answers the questions that only the validation of cached code asks. Null means unknown. */
final class Validation {
    private Validation() {}

    static Wire.Answer answer(Wire.Question question, SymbolTable symbols) {
        if (question instanceof Wire.Question.Link it) {
            HotSpotResolvedJavaMethod method = symbols.method(it.value().method());
            Wire.Linked target =
                    new Linker(method, new PoolClasses(method), symbols).link(method.getCode(), it.value().bci());
            return target == null ? null : new Wire.Answer.Link(target);
        }
        if (question instanceof Wire.Question.Outline it) {
            Wire.Body body = Bodies.outline(symbols.method(it.value()), symbols);
            return body == null ? null : new Wire.Answer.Body(body);
        }
        if (question instanceof Wire.Question.IsInitialized it) {
            return new Wire.Answer.Flag(symbols.type(it.value()).isInitialized());
        }
        if (question instanceof Wire.Question.ResultClass it) {
            HotSpotResolvedJavaMethod method = symbols.method(it.value());
            return type(method.getSignature().getReturnType(method.getDeclaringClass()), symbols);
        }
        if (question instanceof Wire.Question.LoadedClass it) return type(loadedClass(it, symbols), symbols);
        if (question instanceof Wire.Question.DeclaredMethod it) {
            for (HotSpotResolvedJavaMethod method : Methods.declaredBy(Vm.mirror(symbols.type(it.type())))) {
                if (method.getName().equals(it.name())
                        && method.getSignature().toMethodDescriptor().equals(it.descriptor())) {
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
                if (LoadedClasses.matches(Vm.mirror(type), question.name(), question.loader())) return type;
            }
        }
        Class<?> only = symbols.loaded.only(question.name(), question.loader());
        // So that the miss names the loader.
        if (only == null) only = symbols.loaded.only(question.name(), null);
        return only == null ? null : Vm.type(only);
    }

    private static Wire.Answer type(JavaType type, SymbolTable symbols) {
        Integer id = symbols.classIdIfLoaded(type);
        return id == null ? null : new Wire.Answer.Class(id);
    }
}
