package lanner.agent.install;

import jdk.vm.ci.amd64.AMD64;
import jdk.vm.ci.amd64.AMD64Kind;
import jdk.vm.ci.code.BytecodeFrame;
import jdk.vm.ci.code.DebugInfo;
import jdk.vm.ci.code.Location;
import jdk.vm.ci.code.Register;
import jdk.vm.ci.code.RegisterSaveLayout;
import jdk.vm.ci.code.StackLockValue;
import jdk.vm.ci.code.StackSlot;
import jdk.vm.ci.code.VirtualObject;
import jdk.vm.ci.hotspot.HotSpotReferenceMap;
import jdk.vm.ci.meta.JavaConstant;
import jdk.vm.ci.meta.JavaKind;
import jdk.vm.ci.meta.JavaValue;
import jdk.vm.ci.meta.PlatformKind;
import jdk.vm.ci.meta.ResolvedJavaField;
import jdk.vm.ci.meta.ResolvedJavaType;
import jdk.vm.ci.meta.Value;
import jdk.vm.ci.meta.ValueKind;
import lanner.agent.questions.SymbolTable;
import lanner.agent.vm.Vm;
import lanner.agent.vm.VmNames;
import lanner.agent.wire.Wire;

/** Translates what the collector and the deoptimizer must know at a site. */
final class DebugInfos {
    /** JVMCI reads a location's kind only to tell wide references from narrow ones, and from vectors. */
    private static final class Width extends ValueKind<Width> {
        Width(PlatformKind kind) {
            super(kind);
        }

        @Override
        public Width changeType(PlatformKind kind) {
            return new Width(kind);
        }
    }

    private static final Width WORD = new Width(AMD64Kind.QWORD);
    /** The VM takes a vector's true size from the class of its object. */
    private static final Width VECTOR = new Width(AMD64Kind.V128_BYTE);
    private static final int XMM_SIZE = 16;
    private static final int VECTOR_SIZE = (int) Math.max(XMM_SIZE, VmNames.get("MaxVectorSize"));
    private static final Wire.DebugInfo EMPTY = new Wire.DebugInfo(
            new Wire.Reference[0], new Wire.DebugFrame[0], new Wire.DebugObject[0], new Wire.SavedRegister[0]);

    private final SymbolTable symbols;
    /** The virtual objects of the site that is being translated. */
    private VirtualObject[] objects;

    DebugInfos(SymbolTable symbols) {
        this.symbols = symbols;
    }

    static StackSlot slot(int offset) {
        return StackSlot.get(WORD, offset, false);
    }

    DebugInfo empty() {
        return of(EMPTY);
    }

    DebugInfo of(Wire.DebugInfo debug) {
        return translate(debug, XMM_SIZE);
    }

    /** The VM saves only the low 16 bytes of each vector register at a poll, unless it is told of more. */
    DebugInfo atPoll(Wire.DebugInfo debug) {
        return translate(debug, VECTOR_SIZE);
    }

    private DebugInfo translate(Wire.DebugInfo debug, int registerSize) {
        objects = new VirtualObject[debug.objects().length];
        for (int i = 0; i < objects.length; i++) {
            Wire.DebugObject object = debug.objects()[i];
            objects[i] = VirtualObject.get(symbols.type(object.type()), i, object.isBox());
        }
        for (int i = 0; i < objects.length; i++) fill(objects[i], debug.objects()[i]);
        BytecodeFrame innermost = null;
        for (Wire.DebugFrame frame : debug.frames()) innermost = frame(innermost, frame);

        int count = debug.references().length;
        Location[] slots = new Location[count];
        Location[] bases = new Location[count];
        int[] sizes = new int[count];
        for (int i = 0; i < count; i++) {
            Wire.Reference reference = debug.references()[i];
            slots[i] = place(reference.place());
            bases[i] = reference.base() == null ? null : place(reference.base());
            sizes[i] = Long.BYTES;
        }
        DebugInfo info = new DebugInfo(innermost, objects.length == 0 ? null : objects);
        info.setReferenceMap(new HotSpotReferenceMap(slots, bases, sizes, registerSize));
        if (debug.savedRegisters().length > 0) info.setCalleeSaveInfo(layout(debug.savedRegisters()));
        return info;
    }

    private static RegisterSaveLayout layout(Wire.SavedRegister[] saved) {
        Register[] registers = new Register[saved.length];
        int[] words = new int[saved.length];
        for (int i = 0; i < saved.length; i++) {
            registers[i] = AMD64.cpuRegisters.get(saved[i].register());
            words[i] = saved[i].slot() / Long.BYTES;
        }
        return new RegisterSaveLayout(registers, words);
    }

    private static Location place(Wire.Location location) {
        if (location instanceof Wire.Location.Register register) {
            return Location.register(AMD64.cpuRegisters.get(register.value()));
        }
        return Location.stack(((Wire.Location.Stack) location).value());
    }

    /** The VM wants every field, in its own order. */
    private void fill(VirtualObject object, Wire.DebugObject contents) {
        ResolvedJavaType element = object.getType().getComponentType();
        ResolvedJavaField[] fields = element == null ? object.getType().getInstanceFields(true) : null;
        JavaValue[] values = new JavaValue[element == null ? fields.length : contents.length()];
        JavaKind[] kinds = new JavaKind[values.length];
        int unplaced = contents.fields().length;
        for (int i = 0; i < values.length; i++) {
            kinds[i] = (element == null ? fields[i].getJavaKind() : element.getJavaKind()).getStackKind();
            values[i] = JavaConstant.defaultForKind(kinds[i]);
            for (Wire.DebugField field : contents.fields()) {
                if (field.place() == (element == null ? fields[i].getOffset() : i)
                        && kind(field.value().kind()) == kinds[i]) {
                    values[i] = value(field.value());
                    unplaced--;
                }
            }
        }
        if (unplaced != 0) throw new IllegalArgumentException("no such field in " + object.getType().getName());
        object.setValues(values, kinds);
    }

    private BytecodeFrame frame(BytecodeFrame caller, Wire.DebugFrame frame) {
        JavaValue[] values = new JavaValue[frame.values().length];
        JavaKind[] kinds = new JavaKind[frame.locals() + frame.stack()];
        for (int i = 0; i < values.length; i++) {
            values[i] = value(frame.values()[i]);
            if (i < kinds.length) {
                kinds[i] = kind(frame.values()[i].kind());
            } else {
                boolean isNested = (frame.nestedLocks() >>> (i - kinds.length) & 1) != 0;
                boolean isEliminated = isNested || values[i] instanceof VirtualObject;
                values[i] = new StackLockValue(values[i], slot(frame.lockSlot()), isEliminated);
            }
        }
        return new BytecodeFrame(
                caller, symbols.method(frame.method()), frame.bci(), frame.rethrow(), frame.duringCall(),
                values, kinds, frame.locals(), frame.stack(), values.length - kinds.length);
    }

    private JavaValue value(Wire.DebugValue value) {
        JavaKind kind = kind(value.kind());
        Wire.Location location = value.location();
        Width width = value.kind() == Wire.ValueKind.Vector ? VECTOR : WORD;
        if (kind == JavaKind.Illegal) return Value.ILLEGAL;
        if (location instanceof Wire.Location.Stack stack) return StackSlot.get(width, stack.value(), false);
        if (location instanceof Wire.Location.Register register) {
            return AMD64.cpuRegisters.get(register.value()).asValue(WORD);
        }
        if (location instanceof Wire.Location.FloatRegister register) {
            return AMD64.xmmRegistersAVX512.get(register.value()).asValue(width);
        }
        if (location instanceof Wire.Location.Object object) return Vm.wrap(symbols.object(object.value()));
        if (location instanceof Wire.Location.Virtual virtual) return objects[virtual.value()];
        long bits = ((Wire.Location.Bits) location).value();
        return kind == JavaKind.Object ? JavaConstant.NULL_POINTER : JavaConstant.forPrimitive(kind, bits);
    }

    private static JavaKind kind(Wire.ValueKind kind) {
        return switch (kind) {
            case Dead -> JavaKind.Illegal;
            case Int -> JavaKind.Int;
            case Long -> JavaKind.Long;
            case Float -> JavaKind.Float;
            case Double -> JavaKind.Double;
            case Reference, Vector -> JavaKind.Object;
        };
    }
}
