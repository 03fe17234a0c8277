package lanner.agent.questions;

import jdk.vm.ci.meta.JavaConstant;
import jdk.vm.ci.meta.PrimitiveConstant;
import lanner.agent.vm.Vm;
import lanner.agent.wire.Wire;

/** Translates values from the pool and the heap. Floats stay bits throughout, and smaller integers become ints. */
final class Constants {
    private Constants() {}

    static Wire.Constant of(JavaConstant constant, SymbolTable symbols) {
        if (!(constant instanceof PrimitiveConstant primitive)) return reference(Vm.unwrap(constant), symbols);
        long bits = primitive.getRawValue();
        return switch (primitive.getJavaKind()) {
            case Long -> new Wire.Constant.Long(bits);
            case Float -> new Wire.Constant.Float((int) bits);
            case Double -> new Wire.Constant.Double(bits);
            default -> new Wire.Constant.Int((int) bits);
        };
    }

    static Wire.Constant reference(Object object, SymbolTable symbols) {
        return object == null ? new Wire.Constant.Null() : new Wire.Constant.Object(symbols.objectId(object));
    }

    static Wire.Constant read(Object base, long offset, Wire.Kind kind, SymbolTable symbols) {
        return switch (kind) {
            case Boolean -> new Wire.Constant.Int(Vm.UNSAFE.getBooleanVolatile(base, offset) ? 1 : 0);
            case Byte -> new Wire.Constant.Int(Vm.UNSAFE.getByteVolatile(base, offset));
            case Char -> new Wire.Constant.Int(Vm.UNSAFE.getCharVolatile(base, offset));
            case Short -> new Wire.Constant.Int(Vm.UNSAFE.getShortVolatile(base, offset));
            case Int -> new Wire.Constant.Int(Vm.UNSAFE.getIntVolatile(base, offset));
            case Long -> new Wire.Constant.Long(Vm.UNSAFE.getLongVolatile(base, offset));
            case Float -> new Wire.Constant.Float(Vm.UNSAFE.getIntVolatile(base, offset));
            case Double -> new Wire.Constant.Double(Vm.UNSAFE.getLongVolatile(base, offset));
            case Reference -> reference(Vm.UNSAFE.getReferenceVolatile(base, offset), symbols);
        };
    }
}
