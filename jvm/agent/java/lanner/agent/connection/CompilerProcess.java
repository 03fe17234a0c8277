package lanner.agent.connection;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import jdk.internal.misc.VM;
import lanner.agent.install.Installer;
import lanner.agent.state.AgentState;
import lanner.agent.state.CaughtExceptions;
import lanner.agent.state.Starter;
import lanner.agent.state.StrictMode;
import lanner.agent.vm.VmNames;
import lanner.agent.wire.Channel;
import lanner.agent.wire.Wire;

/** One run of the compiler, and its pool of channels. */
public final class CompilerProcess {
    public enum End {
        DIED,
        HUNG,
        /** The agent broke off a conversation, through no fault of the compiler's. */
        ABANDONED,
        /** The application closed one of the pipes. */
        CUT_OFF
    }

    /** Lanner cannot work in this JVM, so another start is pointless. */
    static final class Unfit extends Exception {
        private static final long serialVersionUID = 1;

        Unfit(String why) {
            super(why);
        }
    }

    /** How long the process may keep the agent waiting before it has named a limit of its own. */
    private static final long STARTUP_PATIENCE_MS = 30_000;
    /** How long it may hold up the JVM's exit, without and with files or a status that depend on it. */
    private static final long EXIT_PATIENCE_MS = 2_000;
    private static final long ORDERLY_EXIT_PATIENCE_MS = 15_000;

    private final long pid;
    /** The process's standard output, which is open for as long as it lives. */
    private final long output;
    private final Channel control;
    private final List<Channel> channels = new ArrayList<>();
    private final List<Channel> idle = new ArrayList<>();
    private volatile long patienceMs = STARTUP_PATIENCE_MS;
    private volatile End end;
    private volatile boolean hasSaidGoodbye;
    /** How many caught throwables this process has been told of. */
    private volatile long reportedCaught;

    private CompilerProcess(long pid, long output, long input) {
        this.pid = pid;
        this.output = output;
        control = new Channel(output, input, patienceMs);
    }

    static CompilerProcess start(byte[][] outcomes) throws IOException, Unfit {
        long[] started = Starter.startCompiler();
        CompilerProcess compiler = new CompilerProcess(started[0], started[1], started[2]);
        try {
            compiler.shakeHands(outcomes);
            return compiler;
        } catch (Throwable error) {
            compiler.kill(End.DIED);
            compiler.close();
            throw error;
        }
    }

    private void shakeHands(byte[][] outcomes) throws IOException, Unfit {
        if (!(receiveUnlessUnfit() instanceof Wire.FromCompiler.Greeting greeting)) throw unexpectedMessage();
        Long[] values = new Long[greeting.names().length];
        for (int i = 0; i < values.length; i++) values[i] = VmNames.find(greeting.names()[i]);
        control.send(new Wire.FromAgent.Welcome(values, outcomes, identity()));

        if (!(receiveUnlessUnfit() instanceof Wire.FromCompiler.Ready ready)) throw unexpectedMessage();
        if (ready.channels().length == 0) throw new IOException("it offered no channel");
        patienceMs = Integer.toUnsignedLong(ready.patienceMs());
        for (Wire.Channel paths : ready.channels()) add(Channel.open(paths, patienceMs));
        for (Wire.Stub stub : ready.stubs()) {
            try {
                Installer.installOnce(stub);
            } catch (OutOfMemoryError error) {
                throw error;
            } catch (Throwable error) {
                throw new Unfit("the JVM rejected the stub " + stub.name() + ": " + AgentState.describe(error));
            }
        }
        if (ready.preloads()) new Preloader(this, take()).start();
    }

    private static Wire.JvmIdentity identity() {
        List<String> options = new ArrayList<>();
        for (String argument : VM.getRuntimeArguments()) {
            if (argument.startsWith("-X")) options.add(argument);
        }
        Map<String, String> properties = VM.getSavedProperties();
        String jdk = String.join(" ", properties.get("java.vm.vendor"), properties.get("java.vm.version"));
        int age = (int) Math.min(Starter.ageMs(), Integer.MAX_VALUE);
        return new Wire.JvmIdentity(AgentState.options().application, jdk, options.toArray(new String[0]), age);
    }

    private Wire.FromCompiler receiveUnlessUnfit() throws IOException, Unfit {
        Wire.FromCompiler message = control.receive();
        if (!(message instanceof Wire.FromCompiler.Unfit unfit)) return message;
        // The process may have stats to write before it exits.
        Starter.awaitHangUp(output, patienceMs);
        throw new Unfit(unfit.why());
    }

    static IOException unexpectedMessage() {
        return new IOException("it sent an unexpected message");
    }

    private synchronized void add(Channel channel) {
        channels.add(channel);
        release(channel);
    }

    /** Waits for a free channel. Returns null if the process has ended. */
    public synchronized Channel take() {
        while (end == null && idle.isEmpty()) {
            try {
                wait();
            } catch (InterruptedException error) {
                // An application may interrupt every thread, which is no reason to stop waiting.
            }
        }
        return end == null ? idle.remove(idle.size() - 1) : null;
    }

    public synchronized void release(Channel channel) {
        if (end != null) {
            channel.close();
            return;
        }
        idle.add(channel);
        notifyAll();
    }

    boolean isAlive() {
        return end == null && !Starter.awaitHangUp(output, 0);
    }

    public boolean wasCutOff() {
        return end == End.CUT_OFF;
    }

    public boolean wasAbandoned() {
        return end == End.ABANDONED;
    }

    /** Ends the process after a conversation with it has failed. */
    public End killAfter(IOException error) {
        return kill(error instanceof InterruptedIOException ? End.HUNG : End.DIED);
    }

    public void abandon() {
        kill(End.ABANDONED);
    }

    /** Returns how the process ended. If there are several callers, the first decides that. */
    End kill(End why) {
        synchronized (this) {
            if (end != null) return end;
            end = isCutOff() ? End.CUT_OFF : why;
            while (!idle.isEmpty()) idle.remove(idle.size() - 1).close();
            notifyAll();
        }
        Starter.kill(pid, output);
        return end;
    }

    private boolean isCutOff() {
        boolean isCutOff = control.isCutOff();
        for (int i = 0; i < channels.size(); i++) isCutOff |= channels.get(i).isCutOff();
        return isCutOff;
    }

    /** This is not part of {@link #kill}, since a goodbye may then still be unread. */
    void close() {
        control.close();
    }

    /** Sends the totals of caught throwables, if they have changed. */
    void reportCaught() {
        if (CaughtExceptions.total() == reportedCaught) return;
        synchronized (control) {
            try {
                Wire.Caught caught = CaughtExceptions.toWire();
                control.send(new Wire.FromAgent.Caught(caught));
                reportedCaught = caught.faults() + caught.expected();
            } catch (IOException | OutOfMemoryError error) {
                // The next report has the same totals, even if it goes to the next process.
            }
        }
    }

    /** Tells the process to end. Returns whether it ended in order, and so had the chance to write its stats. */
    boolean farewell(int[] invalidated) {
        boolean isAwaited = AgentState.options().wantsOrderlyEnd;
        control.setPatience(isAwaited ? ORDERLY_EXIT_PATIENCE_MS : EXIT_PATIENCE_MS);
        try {
            reportCaught();
            synchronized (control) {
                control.send(new Wire.FromAgent.Farewell(invalidated));
            }
            if (!(control.receive() instanceof Wire.FromCompiler.Goodbye goodbye)) throw unexpectedMessage();
            if (goodbye.fault() != null) StrictMode.noteFailure(goodbye.fault());
            hasSaidGoodbye = true;
            return Starter.awaitHangUp(output, isAwaited ? patienceMs : EXIT_PATIENCE_MS);
        } catch (IOException error) {
            killAfter(error);
            return false;
        } finally {
            kill(End.DIED);
        }
    }

    boolean hasCrashed() {
        return end == End.DIED && !hasSaidGoodbye;
    }
}
