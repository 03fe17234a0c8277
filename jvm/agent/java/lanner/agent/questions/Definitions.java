package lanner.agent.questions;

import jdk.vm.ci.hotspot.HotSpotResolvedJavaField;
import jdk.vm.ci.hotspot.HotSpotResolvedJavaMethod;
import jdk.vm.ci.hotspot.HotSpotResolvedObjectType;
import jdk.vm.ci.meta.JavaKind;
import jdk.vm.ci.meta.ResolvedJavaField;
import jdk.vm.ci.meta.ResolvedJavaType;
import lanner.agent.vm.InliningBans;
import lanner.agent.vm.Vm;
import lanner.agent.wire.Wire;

/** Describes a class, method, object or field for the compiler. */
final class Definitions {
    private Definitions() {}

    static Wire.Class type(HotSpotResolvedObjectType type, SymbolTable symbols) {
        Class<?> mirror = Vm.mirror(type);
        ResolvedJavaType element = type.getComponentType();
        // An array's modifiers say abstract.
        boolean isAbstract = element == null && type.isAbstract();
        // The size is negative if only the VM may allocate.
        int size = type.isInstanceClass() && !isAbstract ? type.instanceSize() : -1;
        return new Wire.Class(
                mirror.getName(),
                symbols.classIdIfLoaded(type.getSuperclass()),
                element == null ? null : kind(element.getJavaKind()),
                symbols.classIdIfLoaded(element),
                type.isInterface(),
                isAbstract,
                type.isLeaf(),
                mirror.isHidden(),
                type.isInitialized(),
                type.hasFinalizer(),
                size > 0 ? Integer.valueOf(size) : null,
                type.isPrimaryType() ? Integer.valueOf(type.superCheckOffset()) : null,
                StableNames.loader(mirror),
                mirror.isHidden() ? StableNames.of(mirror) : null);
    }

    static Wire.Method method(HotSpotResolvedJavaMethod method, SymbolTable symbols) {
        return new Wire.Method(
                symbols.classId(method.getDeclaringClass()),
                method.getName(),
                method.getSignature().toMethodDescriptor(),
                method.isStatic(),
                method.isSynchronized(),
                method.canBeStaticallyBound(),
                method.intrinsicId() != 0,
                method.isCallerSensitive(),
                method.hasReservedStackAccess(),
                inlining(method),
                Math.max(0, method.getCodeSize()),
                method.getMaxLocals(),
                method.getMaxStackSize(),
                symbols.classIdIfLoaded(method.getSignature().getReturnType(method.getDeclaringClass())));
    }

    private static Wire.Inlining inlining(HotSpotResolvedJavaMethod method) {
        if (method.hasNeverInlineDirective() && !InliningBans.isOurs(method)) return Wire.Inlining.Forbidden;
        // This avoids canBeInlined, which also refuses every method whose own compilation was turned down.
        return method.shouldBeInlined() ? Wire.Inlining.Forced : Wire.Inlining.Allowed;
    }

    static Wire.Object object(Object object, SymbolTable symbols) {
        int type = symbols.classId(Vm.type(object.getClass()));
        Integer mirrorOf = null;
        if (object instanceof Class<?> mirror && !mirror.isPrimitive()) mirrorOf = symbols.classId(Vm.type(mirror));
        return new Wire.Object(type, null, mirrorOf);
    }

    static Wire.Field field(ResolvedJavaField field, SymbolTable symbols) {
        ResolvedJavaType holder = field.getDeclaringClass();
        return new Wire.Field(
                symbols.classId(holder),
                field.getName(),
                kind(field.getJavaKind()),
                field.getOffset(),
                field.isStatic() ? Integer.valueOf(symbols.objectId(Vm.mirror(holder))) : null,
                symbols.classIdIfLoaded(field.getType()),
                field.isVolatile(),
                field.isFinal(),
                ((HotSpotResolvedJavaField) field).isStable(),
                RewrittenFinals.includes(field));
    }

    private static Wire.Kind kind(JavaKind kind) {
        return switch (kind) {
            case Boolean -> Wire.Kind.Boolean;
            case Byte -> Wire.Kind.Byte;
            case Char -> Wire.Kind.Char;
            case Short -> Wire.Kind.Short;
            case Int -> Wire.Kind.Int;
            case Long -> Wire.Kind.Long;
            case Float -> Wire.Kind.Float;
            case Double -> Wire.Kind.Double;
            case Object -> Wire.Kind.Reference;
            default -> throw new IllegalArgumentException("nothing is stored as " + kind);
        };
    }
}
