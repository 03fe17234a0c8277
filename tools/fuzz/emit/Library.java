package fuzz.emit;

import java.lang.classfile.CodeBuilder;
import java.lang.constant.ClassDesc;
import java.lang.constant.MethodTypeDesc;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;

/** Calls a static method of the JDK or of the runtime, choosing the overload by the arguments' types. */
final class Library {
    private record Target(ClassDesc owner, MethodTypeDesc signature) {}

    private static final List<Class<?>> CLASSES = List.of(Math.class, StrictMath.class, Integer.class, Long.class,
            Float.class, Double.class, System.class, Arrays.class, Objects.class, fuzz.runtime.Inputs.class,
            fuzz.runtime.Digest.class, fuzz.runtime.Tables.class, fuzz.runtime.Memory.class,
            fuzz.runtime.RacyReads.class, fuzz.runtime.RacyWrites.class);
    private static final Map<List<Object>, Target> TARGETS = new ConcurrentHashMap<>();

    private Library() {}

    static ClassDesc call(CodeBuilder code, String name, List<ClassDesc> arguments) {
        Target target = TARGETS.computeIfAbsent(List.of(name, arguments), _ -> resolve(name, arguments));
        code.invokestatic(target.owner, Unit.member(name), target.signature);
        return target.signature.returnType();
    }

    private static Target resolve(String name, List<ClassDesc> arguments) {
        Class<?> owner =
                CLASSES.stream().filter(it -> it.getSimpleName().equals(Unit.owner(name))).findFirst().orElseThrow();
        Method method = Arrays.stream(owner.getMethods())
                .filter(it -> it.getName().equals(Unit.member(name)) && Modifier.isStatic(it.getModifiers()))
                .filter(it -> accepts(it.getParameterTypes(), arguments))
                .findFirst()
                .orElseThrow(() -> new IllegalArgumentException("no " + name + " takes " + arguments));
        List<ClassDesc> parameters = Arrays.stream(method.getParameterTypes()).map(Library::describe).toList();
        return new Target(describe(owner), MethodTypeDesc.of(describe(method.getReturnType()), parameters));
    }

    private static boolean accepts(Class<?>[] parameters, List<ClassDesc> arguments) {
        if (parameters.length != arguments.size()) {
            return false;
        }
        for (int i = 0; i < parameters.length; i++) {
            ClassDesc argument = arguments.get(i);
            if (parameters[i] == Object.class ? argument.isPrimitive() : !describe(parameters[i]).equals(argument)) {
                return false;
            }
        }
        return true;
    }

    private static ClassDesc describe(Class<?> type) {
        return type.describeConstable().orElseThrow();
    }
}
