package lanner.agent;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The classes that were loaded when it was first asked. It holds them until it forgets. */
final class LoadedClasses {
    private Map<String, List<Class<?>>> byStem;
    private int count;
    private boolean isCurrent;

    void forget() {
        isCurrent = false;
    }

    /** Returns null if there is none, or more than one. With a null loader, any will do. */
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
        Class<?>[] all = Agent.instrumentation().getAllLoadedClasses();
        isCurrent = true;
        // None that it holds can have gone.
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
