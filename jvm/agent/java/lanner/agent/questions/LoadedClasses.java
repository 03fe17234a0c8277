package lanner.agent.questions;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import lanner.agent.state.AgentState;
import lanner.agent.vm.Vm;

/** Finds classes by name in a snapshot of all loaded classes. None of them can unload while it is in use. */
final class LoadedClasses {
    private Map<String, List<Class<?>>> byStem;
    private int count;
    private boolean isCurrent;

    /** Makes the next search take a new snapshot. */
    void markStale() {
        isCurrent = false;
    }

    /** Returns null if no class matches, or if several do. A null loader matches any loader. */
    Class<?> only(String stableName, String loader) {
        if (!isCurrent) refresh();
        Class<?> found = null;
        for (Class<?> type : byStem.getOrDefault(StableNames.stem(stableName), List.of())) {
            if (!matches(type, stableName, loader)) continue;
            if (found != null) return null;
            found = type;
        }
        return found;
    }

    /** A hidden class is not named before it is linked, since its name depends on its methods. */
    static boolean matches(Class<?> type, String stableName, String loader) {
        if (type.isHidden() && !Vm.type(type).isLinked()) return false;
        return StableNames.of(type).equals(stableName) && (loader == null || StableNames.loader(type).equals(loader));
    }

    private void refresh() {
        Class<?>[] all = AgentState.loadedClasses();
        isCurrent = true;
        // No class in the snapshot can have been unloaded, so an equal count means that none is new.
        if (byStem != null && all.length == count) return;
        count = all.length;
        byStem = new HashMap<>(2 * count);
        for (Class<?> type : all) {
            String stem = StableNames.stem(type.getName());
            List<Class<?>> alike = byStem.get(stem);
            if (alike == null) byStem.put(stem, alike = new ArrayList<>(1));
            alike.add(type);
        }
    }
}
