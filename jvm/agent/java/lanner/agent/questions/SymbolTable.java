package lanner.agent.questions;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import jdk.vm.ci.hotspot.HotSpotResolvedJavaMethod;
import jdk.vm.ci.hotspot.HotSpotResolvedObjectType;
import jdk.vm.ci.meta.JavaType;
import jdk.vm.ci.meta.ResolvedJavaMethod;
import jdk.vm.ci.meta.ResolvedJavaType;
import lanner.agent.vm.LoadedClasses;
import lanner.agent.vm.Vm;
import lanner.agent.wire.Wire;

/** One compilation's classes, methods and objects, numbered in the order in which it met them. */
public final class SymbolTable {
    /** The application has dropped or redefined something since the compiler was told of it. */
    public static final class Gone extends RuntimeException {
        private static final long serialVersionUID = 1;

        Gone() {
            super("a class was unloaded or redefined meanwhile");
        }
    }

    final LoadedClasses loaded = new LoadedClasses();
    private final List<Symbol> classes = new ArrayList<>();
    private final List<Symbol> methods = new ArrayList<>();
    private final List<Symbol> objects = new ArrayList<>();
    /** Classes and methods go by address. Objects are searched for, since hashing one would change its header. */
    private final Map<Long, Integer> classIds = new HashMap<>();
    private final Map<Long, Integer> methodIds = new HashMap<>();
    private final List<Symbol> held = new ArrayList<>();
    // These count the symbols that the compiler has been told about.
    private int knownClasses;
    private int knownMethods;
    private int knownObjects;

    public SymbolTable() {}

    public HotSpotResolvedObjectType type(int id) {
        return (HotSpotResolvedObjectType) value(classes.get(id));
    }

    public HotSpotResolvedJavaMethod method(int id) {
        return (HotSpotResolvedJavaMethod) value(methods.get(id));
    }

    public Object object(int id) {
        return value(objects.get(id));
    }

    private Object value(Symbol symbol) {
        Object value = hold(symbol);
        if (value == null) throw new Gone();
        return value;
    }

    private Object hold(Symbol symbol) {
        boolean wasHeld = symbol.isHeld();
        Object value = symbol.hold();
        if (value != null && !wasHeld) held.add(symbol);
        return value;
    }

    /** Lets go of everything, so that classes can unload while the compiler works. Ids stay valid until they do. */
    public void loosen() {
        while (!held.isEmpty()) held.remove(held.size() - 1).loosen();
    }

    /** Returns a table in which the ids of the cached code are valid. */
    public SymbolTable renumberedFor(Wire.Reuse reuse) {
        SymbolTable table = new SymbolTable();
        for (Integer id : reuse.classes()) table.classes.add(id == null ? null : new Symbol(Symbol.CLASS, type(id)));
        for (Integer id : reuse.methods()) table.methods.add(id == null ? null : new Symbol(Symbol.METHOD, method(id)));
        for (Integer id : reuse.objects()) table.objects.add(id == null ? null : new Symbol(Symbol.OBJECT, object(id)));
        return table;
    }

    int classId(ResolvedJavaType type) {
        return intern(classes, classIds, Vm.address(Vm.mirror(type)), new Symbol(Symbol.CLASS, type));
    }

    /** Returns null for a primitive, an unresolved type or null. */
    Integer classIdIfLoaded(JavaType type) {
        return type instanceof HotSpotResolvedObjectType loaded ? Integer.valueOf(classId(loaded)) : null;
    }

    public int methodId(ResolvedJavaMethod method) {
        return intern(methods, methodIds, Vm.address(method), new Symbol(Symbol.METHOD, method));
    }

    int objectId(Object object) {
        for (int id = 0; id < objects.size(); id++) {
            if (objects.get(id).isObject(object) && hold(objects.get(id)) != null) return id;
        }
        return add(objects, new Symbol(Symbol.OBJECT, object));
    }

    private int intern(List<Symbol> list, Map<Long, Integer> ids, long address, Symbol symbol) {
        Integer known = ids.get(address);
        // The address of something that is gone may have been used again.
        if (known != null && hold(list.get(known)) != null) return known;
        int id = add(list, symbol);
        ids.put(address, id);
        return id;
    }

    private int add(List<Symbol> list, Symbol symbol) {
        held.add(symbol);
        list.add(symbol);
        return list.size() - 1;
    }

    /** Defines the symbols met since the last call. If it throws, they all remain new. */
    public Wire.Symbols defineNew() {
        // Methods and objects mention only classes, so classes go last. Their list grows meanwhile.
        Wire.Method[] newMethods = new Wire.Method[methods.size() - knownMethods];
        for (int i = 0; i < newMethods.length; i++) newMethods[i] = Definitions.method(method(knownMethods + i), this);
        Wire.Object[] newObjects = new Wire.Object[objects.size() - knownObjects];
        for (int i = 0; i < newObjects.length; i++) newObjects[i] = Definitions.object(object(knownObjects + i), this);
        List<Wire.Class> newClasses = new ArrayList<>();
        for (int id = knownClasses; id < classes.size(); id++) newClasses.add(Definitions.type(type(id), this));

        Wire.Symbols defined = new Wire.Symbols(newClasses.toArray(new Wire.Class[0]), newMethods, newObjects);
        knownClasses = classes.size();
        knownMethods = methods.size();
        knownObjects = objects.size();
        return defined;
    }

    /** Takes back the ids that the compiler has not been told about. */
    void forgetNew() {
        while (classes.size() > knownClasses) {
            classIds.remove(Vm.address(Vm.mirror(type(classes.size() - 1))));
            classes.remove(classes.size() - 1);
        }
        while (methods.size() > knownMethods) {
            methodIds.remove(Vm.address(method(methods.size() - 1)));
            methods.remove(methods.size() - 1);
        }
        while (objects.size() > knownObjects) objects.remove(objects.size() - 1);
    }
}
