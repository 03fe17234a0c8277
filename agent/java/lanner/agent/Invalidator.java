package lanner.agent;

import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import jdk.vm.ci.code.InstalledCode;
import jdk.vm.ci.meta.ResolvedJavaMethod;

/**
 * {@code --stress invalidate}: throws installed code away at random times.
 *
 * <p>Each loss halves a method's chance of the next, so that programs finish and HotSpot keeps recompiling it.
 */
final class Invalidator extends Thread {
    private static final int MIN_PAUSE_MS = 10;
    private static final int MAX_PAUSE_MS = 50;
    private static final int MAX_LOSSES = 12;

    /** A method's code, loop entries included. Only its own class holds it strongly, so that class can still unload. */
    private static final class Victim {
        final List<InstalledCode> code = new ArrayList<>();
        int losses;
    }

    private static final class ByClass extends ClassValue<Map<ResolvedJavaMethod, Victim>> {
        @Override
        protected Map<ResolvedJavaMethod, Victim> computeValue(Class<?> holder) {
            return new HashMap<>();
        }
    }

    private static final ByClass BY_CLASS = new ByClass();
    /** Those that have code to lose. */
    private static final List<WeakReference<Victim>> VICTIMS = new ArrayList<>();
    private static final Random RANDOM = new Random(Agent.options().stressSeed);

    private static boolean isStarted;

    private Invalidator() {
        super(null, null, "Lanner invalidator", 0, false);
        setDaemon(true);
        setContextClassLoader(null);
    }

    static synchronized void offer(ResolvedJavaMethod method, InstalledCode code) {
        Map<ResolvedJavaMethod, Victim> siblings = BY_CLASS.get(Vm.mirror(method.getDeclaringClass()));
        Victim victim = siblings.get(method);
        if (victim == null) {
            victim = new Victim();
            siblings.put(method, victim);
        }
        if (victim.losses == MAX_LOSSES) return;
        if (victim.code.isEmpty()) VICTIMS.add(new WeakReference<>(victim));
        victim.code.add(code);
        if (!isStarted) new Invalidator().start();
        isStarted = true;
    }

    /** Returns null if all code is spared this time. */
    private static synchronized InstalledCode choose() {
        if (VICTIMS.isEmpty()) return null;
        int index = RANDOM.nextInt(VICTIMS.size());
        Victim victim = VICTIMS.get(index).get();
        InstalledCode code = null;
        if (victim != null && victim.losses < MAX_LOSSES) {
            if (RANDOM.nextInt(1 << victim.losses) != 0) return null;
            while (code == null && !victim.code.isEmpty()) {
                InstalledCode candidate = victim.code.remove(RANDOM.nextInt(victim.code.size()));
                if (candidate.isValid()) code = candidate;
            }
            if (code != null) victim.losses++;
            if (!victim.code.isEmpty()) return code;
        }
        VICTIMS.remove(index);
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
