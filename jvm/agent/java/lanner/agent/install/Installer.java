package lanner.agent.install;

import jdk.vm.ci.code.InstalledCode;
import jdk.vm.ci.code.site.Call;
import jdk.vm.ci.code.site.ConstantReference;
import jdk.vm.ci.code.site.DataPatch;
import jdk.vm.ci.code.site.ExceptionHandler;
import jdk.vm.ci.code.site.ImplicitExceptionDispatch;
import jdk.vm.ci.code.site.Infopoint;
import jdk.vm.ci.code.site.InfopointReason;
import jdk.vm.ci.code.site.Mark;
import jdk.vm.ci.code.site.Site;
import jdk.vm.ci.hotspot.HotSpotCompilationRequest;
import jdk.vm.ci.hotspot.HotSpotCompiledCode;
import jdk.vm.ci.hotspot.HotSpotCompiledNmethod;
import jdk.vm.ci.hotspot.HotSpotForeignCallTarget;
import jdk.vm.ci.meta.Assumptions.Assumption;
import jdk.vm.ci.meta.ResolvedJavaMethod;
import jdk.vm.ci.meta.VMConstant;
import lanner.agent.questions.SymbolTable;
import lanner.agent.vm.Vm;
import lanner.agent.vm.VmNames;
import lanner.agent.wire.LittleEndian;
import lanner.agent.wire.Wire;

/** Resolves the names in a piece of code, and hands it to the VM. */
public final class Installer {
    private static final int WORD = 8;
    private static final int CALL_SIZE = 5;

    private final Wire.Code code;
    private final SymbolTable symbols;
    private final DebugInfos debugInfos;

    public Installer(Wire.Code code, SymbolTable symbols) {
        this.code = code;
        this.symbols = symbols;
        debugInfos = new DebugInfos(symbols);
    }

    /** Does nothing if the stub is installed, since a restarted compiler offers the same stubs again. */
    public static void installOnce(Wire.Stub stub) {
        if (VmNames.findStub(stub.name()) != null) return;
        VmNames.addStub(stub.name(), new Installer(stub.code(), new SymbolTable()).installStub(stub.name()).getStart());
    }

    private InstalledCode installStub(String name) {
        HotSpotCompiledCode compiled = new HotSpotCompiledCode(
                name, relocated(), code.bytes().length, sites(), null, null, null,
                new byte[code.dataSize()], WORD, dataPatches(), false, code.frameSize(), null);
        return Vm.CODE_CACHE.installCode(null, compiled, null, null, false);
    }

    public InstalledCode install(String name, HotSpotCompilationRequest request, Speculations speculations,
            Assumption[] assumptions, boolean replacesCode) {
        ResolvedJavaMethod[] methods = new ResolvedJavaMethod[code.methods().length];
        for (int i = 0; i < methods.length; i++) methods[i] = symbols.method(code.methods()[i]);
        HotSpotCompiledNmethod compiled = new HotSpotCompiledNmethod(
                name, relocated(), code.bytes().length, sites(), assumptions, methods, null,
                new byte[code.dataSize()], WORD, dataPatches(), false,
                code.frameSize(), DebugInfos.slot(code.rescueSlot()),
                request.getMethod(), request.getEntryBCI(), request.getId(), request.getJvmciEnv(),
                code.hasUnsafeAccess());
        return Vm.CODE_CACHE.installCode(
                request.getMethod(), compiled, null, speculations.making(code.speculations()), replacesCode);
    }

    private byte[] relocated() {
        byte[] bytes = code.bytes();
        for (Wire.Relocation relocation : code.relocations()) {
            if (relocation.target() instanceof Wire.Address.Named named) {
                LittleEndian.put(bytes, relocation.offset(), WORD, VmNames.get(named.value()));
            } else {
                int type = ((Wire.Address.NarrowClass) relocation.target()).value();
                LittleEndian.put(bytes, relocation.offset(), Integer.BYTES, narrowClass(type));
            }
        }
        return bytes;
    }

    private long narrowClass(int id) {
        long klass = Vm.address(Vm.mirror(symbols.type(id)));
        long base = VmNames.get("CompilerToVM::Data::Universe_narrow_klass_base");
        long narrow = (klass - base) >>> VmNames.get("CompilerToVM::Data::Universe_narrow_klass_shift");
        if (narrow >>> Integer.SIZE != 0) throw new IllegalArgumentException("a class has no narrow form");
        return narrow;
    }

    private DataPatch[] dataPatches() {
        DataPatch[] patches = new DataPatch[code.data().length];
        if (WORD * patches.length > code.dataSize()) throw new IllegalArgumentException("the data does not fit");
        // Patches out of ascending order corrupt the relocation table.
        for (int i = 0; i < patches.length; i++) {
            int offset = code.dataSize() - WORD * (i + 1);
            patches[patches.length - 1 - i] = new DataPatch(offset, new ConstantReference(word(code.data()[i])));
        }
        return patches;
    }

    private VMConstant word(Wire.DataConstant constant) {
        if (constant instanceof Wire.DataConstant.Class type) return (VMConstant) symbols.type(type.value()).klass();
        return Vm.wrap(symbols.object(((Wire.DataConstant.Object) constant).value()));
    }

    private Site[] sites() {
        Site[] sites = new Site[code.sites().length];
        for (int i = 0; i < sites.length; i++) sites[i] = site(code.sites()[i].pc(), code.sites()[i].kind());
        return sites;
    }

    private Site site(int pc, Wire.SiteKind kind) {
        if (kind instanceof Wire.SiteKind.Mark mark) {
            return new Mark(pc, (int) VmNames.get("CodeInstaller::" + mark.value()));
        }
        if (kind instanceof Wire.SiteKind.JavaCall call) {
            return new Call(symbols.method(call.method()), pc, CALL_SIZE, call.isDirect(), debugInfos.of(call.debug()));
        }
        if (kind instanceof Wire.SiteKind.ForeignCall call) {
            HotSpotForeignCallTarget target = new HotSpotForeignCallTarget(VmNames.get(call.target()));
            return new Call(target, pc, CALL_SIZE, true, call.debug() == null ? null : debugInfos.of(call.debug()));
        }
        if (kind instanceof Wire.SiteKind.Poll poll) {
            return new Infopoint(pc, debugInfos.atPoll(poll.value()), InfopointReason.SAFEPOINT);
        }
        if (kind instanceof Wire.SiteKind.NullFault fault) {
            return new ImplicitExceptionDispatch(pc, fault.value(), debugInfos.empty());
        }
        return new ExceptionHandler(pc, ((Wire.SiteKind.Handler) kind).value());
    }
}
