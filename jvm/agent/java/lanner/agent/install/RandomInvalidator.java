package lanner.agent.install;

import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import jdk.vm.ci.code.InstalledCode;
import jdk.vm.ci.meta.ResolvedJavaMethod;
import lanner.agent.state.AgentState;
import lanner.agent.state.AgentThread;
import lanner.agent.vm.Vm;

/**
 * Implements {@code --stress invalidate}, which throws installed code away at random times.
 *
 * <p>Each invalidation halves a method's chance of the next, so that programs finish and HotSpot keeps recompiling it.
 */
public final class RandomInvalidator extends AgentThread {
    private static final int MIN_PAUSE_MS = 10;
    private static final int MAX_PAUSE_MS = 50;
    private static final int MAX_INVALIDATIONS = 12;

    /** All of a method's code. Only the method's class holds it strongly, so that class can still unload. */
    private static final class Candidate {
        final List<InstalledCode> code = new ArrayList<>();
        int invalidations;
    }

    private static final class ByClass extends ClassValue<Map<ResolvedJavaMethod, Candidate>> {
        @Override
        protected Map<ResolvedJavaMethod, Candidate> computeValue(Class<?> holder) {
            return new HashMap<>();
        }
    }

    private static final ByClass BY_CLASS = new ByClass();
    /** The methods that still have code to invalidate. */
    private static final List<WeakReference<Candidate>> CANDIDATES = new ArrayList<>();
    private static final Random RANDOM = new Random(AgentState.options().stressSeed);

    private static boolean isStarted;

    private RandomInvalidator() {
        super("Lanner invalidator");
    }

    public static synchronized void offer(ResolvedJavaMethod method, InstalledCode code) {
        Map<ResolvedJavaMethod, Candidate> siblings = BY_CLASS.get(Vm.mirror(method.getDeclaringClass()));
        Candidate candidate = siblings.get(method);
        if (candidate == null) {
            candidate = new Candidate();
            siblings.put(method, candidate);
        }
        if (candidate.invalidations == MAX_INVALIDATIONS) return;
        if (candidate.code.isEmpty()) CANDIDATES.add(new WeakReference<>(candidate));
        candidate.code.add(code);
        if (!isStarted) new RandomInvalidator().start();
        isStarted = true;
    }

    /** Returns null if all code is spared this time. */
    private static synchronized InstalledCode choose() {
        if (CANDIDATES.isEmpty()) return null;
        int index = RANDOM.nextInt(CANDIDATES.size());
        Candidate candidate = CANDIDATES.get(index).get();
        InstalledCode code = null;
        if (candidate != null && candidate.invalidations < MAX_INVALIDATIONS) {
            if (RANDOM.nextInt(1 << candidate.invalidations) != 0) return null;
            while (code == null && !candidate.code.isEmpty()) {
                InstalledCode chosen = candidate.code.remove(RANDOM.nextInt(candidate.code.size()));
                if (chosen.isValid()) code = chosen;
            }
            if (code != null) candidate.invalidations++;
            if (!candidate.code.isEmpty()) return code;
        }
        CANDIDATES.remove(index);
        return code;
    }

    @Override
    public void run() {
        while (true) {
            try {
                sleep(MIN_PAUSE_MS + RANDOM.nextInt(MAX_PAUSE_MS - MIN_PAUSE_MS));
                InstalledCode code = choose();
                // This deoptimizes the frames that are running it, too.
                if (code != null) code.invalidate();
            } catch (InterruptedException | OutOfMemoryError error) {
                // Either is the application's doing, and no reason to stop.
            }
        }
    }
}
