package lanner.agent.questions;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import jdk.vm.ci.hotspot.HotSpotResolvedJavaMethod;
import jdk.vm.ci.hotspot.HotSpotResolvedObjectType;
import jdk.vm.ci.meta.JavaType;
import jdk.vm.ci.meta.ResolvedJavaMethod;
import jdk.vm.ci.meta.ResolvedJavaType;
import lanner.agent.wire.Wire;

/** One compilation's classes, methods and objects, numbered in the order in which it met them. */
public final class SymbolTable {
    final LoadedClasses loaded = new LoadedClasses();
    private final List<HotSpotResolvedObjectType> classes = new ArrayList<>();
    private final List<HotSpotResolvedJavaMethod> methods = new ArrayList<>();
    private final List<Object> objects = new ArrayList<>();
    /** The ids of classes and methods. Objects are searched for, since hashing one would change its header. */
    private final Map<Object, Integer> ids = new HashMap<>();
    // These count the symbols that the compiler has been told about.
    private int knownClasses;
    private int knownMethods;
    private int knownObjects;

    public SymbolTable() {}

    public HotSpotResolvedObjectType type(int id) {
        return Objects.requireNonNull(classes.get(id));
    }

    public HotSpotResolvedJavaMethod method(int id) {
        return Objects.requireNonNull(methods.get(id));
    }

    public Object object(int id) {
        return Objects.requireNonNull(objects.get(id));
    }

    /** Returns a table in which the ids of the cached code are valid. */
    public SymbolTable renumberedFor(Wire.Reuse reuse) {
        SymbolTable table = new SymbolTable();
        for (Integer id : reuse.classes()) table.classes.add(id == null ? null : type(id));
        for (Integer id : reuse.methods()) table.methods.add(id == null ? null : method(id));
        for (Integer id : reuse.objects()) table.objects.add(id == null ? null : object(id));
        return table;
    }

    int classId(ResolvedJavaType type) {
        return intern(classes, (HotSpotResolvedObjectType) type);
    }

    /** Returns null for a primitive, an unresolved type or null. */
    Integer classIdIfLoaded(JavaType type) {
        return type instanceof HotSpotResolvedObjectType loaded ? Integer.valueOf(classId(loaded)) : null;
    }

    public int methodId(ResolvedJavaMethod method) {
        return intern(methods, (HotSpotResolvedJavaMethod) method);
    }

    int objectId(Object object) {
        for (int id = 0; id < objects.size(); id++) {
            if (objects.get(id) == object) return id;
        }
        objects.add(object);
        return objects.size() - 1;
    }

    private <T> int intern(List<T> list, T symbol) {
        Integer known = ids.get(symbol);
        if (known != null) return known;
        list.add(symbol);
        ids.put(symbol, list.size() - 1);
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
        while (classes.size() > knownClasses) ids.remove(classes.remove(classes.size() - 1));
        while (methods.size() > knownMethods) ids.remove(methods.remove(methods.size() - 1));
        while (objects.size() > knownObjects) objects.remove(objects.size() - 1);
    }
}
