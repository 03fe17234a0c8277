package lanner.agent.questions;

import java.util.ArrayList;
import java.util.List;
import jdk.vm.ci.hotspot.HotSpotResolvedJavaMethod;
import jdk.vm.ci.meta.ExceptionHandler;
import jdk.vm.ci.meta.LineNumberTable;
import jdk.vm.ci.meta.Signature;
import lanner.agent.wire.Wire;

/** Gathers a method's bytecode with all that parsing it will ask about. */
final class Bodies {
    private Bodies() {}

    /** Returns null if the method is native or abstract, or its class is not linked. */
    static Wire.Body of(HotSpotResolvedJavaMethod method, SymbolTable symbols) {
        byte[] code = method.getCode();
        if (code == null) return null;
        PoolClasses classes = new PoolClasses(method);
        Linker linker = new Linker(method, classes, symbols);
        Profiles profiles = Profiles.of(method, symbols);
        List<Wire.Link> links = new ArrayList<>();
        List<Integer> dynamicConstants = new ArrayList<>();
        List<Wire.ProfileSite> sites = new ArrayList<>();
        for (int bci = 0; bci < code.length; bci = Bytecode.next(code, bci)) {
            Wire.Linked target = linker.link(code, bci);
            if (target != null) links.add(new Wire.Link(bci, target));
            if (target instanceof Wire.Linked.Constant && classes.isDynamic(Bytecode.constantIndex(code, bci))) {
                dynamicConstants.add(bci);
            }
            Wire.ProfileSite site = profiles == null ? null : profiles.at(bci, Bytecode.u1(code, bci));
            if (site != null) sites.add(site);
        }
        int[] dynamicBcis = new int[dynamicConstants.size()];
        for (int i = 0; i < dynamicBcis.length; i++) dynamicBcis[i] = dynamicConstants.get(i);
        Wire.Trap[] traps = profiles == null ? Profiles.NO_TRAPS : profiles.traps(code);
        return new Wire.Body(
                Bytecode.withoutPoolIndices(code),
                handlers(method, classes, symbols),
                lines(method.getLineNumberTable()),
                links.toArray(new Wire.Link[0]),
                dynamicBcis,
                parameterClasses(method, symbols),
                new Wire.Profile(sites.toArray(new Wire.ProfileSite[0]), traps));
    }

    /** Returns what {@link #of} does, but with no links, lines or profile. */
    static Wire.Body outline(HotSpotResolvedJavaMethod method, SymbolTable symbols) {
        byte[] code = method.getCode();
        if (code == null) return null;
        return new Wire.Body(Bytecode.withoutPoolIndices(code), handlers(method, new PoolClasses(method), symbols),
                new Wire.Line[0], new Wire.Link[0], new int[0], parameterClasses(method, symbols),
                new Wire.Profile(new Wire.ProfileSite[0], Profiles.NO_TRAPS));
    }

    private static Wire.Handler[] handlers(HotSpotResolvedJavaMethod method, PoolClasses classes, SymbolTable symbols) {
        ExceptionHandler[] table = method.getExceptionHandlers();
        Wire.Handler[] handlers = new Wire.Handler[table.length];
        for (int i = 0; i < table.length; i++) {
            ExceptionHandler handler = table[i];
            Integer caught = handler.isCatchAll() ? null : symbols.classIdIfLoaded(classes.at(handler.catchTypeCPI()));
            handlers[i] = new Wire.Handler(
                    handler.getStartBCI(), handler.getEndBCI(), handler.getHandlerBCI(), handler.isCatchAll(), caught);
        }
        return handlers;
    }

    private static Wire.Line[] lines(LineNumberTable table) {
        if (table == null) return new Wire.Line[0];
        int[] bcis = table.getBcis();
        int[] numbers = table.getLineNumbers();
        Wire.Line[] lines = new Wire.Line[bcis.length];
        for (int i = 0; i < lines.length; i++) lines[i] = new Wire.Line(bcis[i], numbers[i]);
        return lines;
    }

    private static Integer[] parameterClasses(HotSpotResolvedJavaMethod method, SymbolTable symbols) {
        Signature signature = method.getSignature();
        int first = method.isStatic() ? 0 : 1;
        Integer[] classes = new Integer[first + signature.getParameterCount(false)];
        if (!method.isStatic()) classes[0] = symbols.classId(method.getDeclaringClass());
        for (int i = first; i < classes.length; i++) {
            classes[i] = symbols.classIdIfLoaded(signature.getParameterType(i - first, method.getDeclaringClass()));
        }
        return classes;
    }
}
