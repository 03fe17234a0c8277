package lanner.agent.connection;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import jdk.internal.misc.VM;
import lanner.agent.install.Installer;
import lanner.agent.state.AgentState;
import lanner.agent.state.CaughtExceptions;
import lanner.agent.state.StrictMode;
import lanner.agent.vm.VmNames;
import lanner.agent.wire.Channel;
import lanner.agent.wire.Wire;

/** One run of the compiler, and its pool of channels. */
public final class CompilerProcess {
    enum End {
        DIED,
        HUNG,
        /** The agent broke off a conversation, through no fault of the compiler's. */
        ABANDONED
    }

    /** Lanner cannot work in this JVM, so another start is pointless. */
    static final class Unfit extends Exception {
        private static final long serialVersionUID = 1;

        Unfit(String why) {
            super(why);
        }
    }

    /** How long the process may keep the agent waiting before it has named a limit of its own. */
    public static final long STARTUP_TIMEOUT_MS = 30_000;

    /** The status of a process that SIGTERM ended. */
    private static final int TERMINATED = 128 + 15;

    private final Process process;
    private final Channel control;
    private volatile Channel[] channels = {};
    private final List<Channel> idle = new ArrayList<>();
    private volatile long timeoutMs = STARTUP_TIMEOUT_MS;
    private volatile End end;
    private volatile boolean hasSaidGoodbye;
    /** How many caught throwables this process has been told of. */
    private volatile long reportedCaught;

    private CompilerProcess(Process process) {
        this.process = process;
        control = new Channel(process.getInputStream(), process.getOutputStream());
    }

    static CompilerProcess start(byte[][] outcomes) throws IOException, Unfit {
        CompilerProcess compiler = new CompilerProcess(ProcessLauncher.start(AgentState.options().command()));
        try {
            new Watchdog(compiler, compiler.process).start();
            compiler.shakeHands(outcomes);
            return compiler;
        } catch (Throwable error) {
            boolean isHung = compiler.end == End.HUNG;
            compiler.kill(End.DIED);
            if (isHung) throw new IOException("it does not answer", error);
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
        for (Wire.Channel paths : ready.channels()) add(Channel.open(paths));
        timeoutMs = Integer.toUnsignedLong(ready.patienceMs());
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
        int age = (int) Math.min(AgentState.options().ageMs(), Integer.MAX_VALUE);
        return new Wire.JvmIdentity(AgentState.options().application(), jdk, options.toArray(new String[0]), age);
    }

    private Wire.FromCompiler receiveUnlessUnfit() throws IOException, Unfit {
        Wire.FromCompiler message = control.receive();
        if (!(message instanceof Wire.FromCompiler.Unfit unfit)) return message;
        // The process may have stats to write before it exits.
        control.close();
        awaitExit();
        throw new Unfit(unfit.why());
    }

    static IOException unexpectedMessage() {
        return new IOException("it sent an unexpected message");
    }

    private synchronized void add(Channel channel) {
        Channel[] more = Arrays.copyOf(channels, channels.length + 1);
        more[channels.length] = channel;
        channels = more;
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

    synchronized void release(Channel channel) {
        if (end != null) {
            channel.close();
            return;
        }
        idle.add(channel);
        notifyAll();
    }

    /** This takes no lock, because under -Xbatch the watchdog may itself wait here for a compilation. */
    boolean isOverdue(long elapsedMs) {
        long longest = control.tick(elapsedMs);
        for (Channel channel : channels) longest = Math.max(longest, channel.tick(elapsedMs));
        return longest >= Math.max(timeoutMs, 1);
    }

    boolean isAlive() {
        return end == null && process.isAlive();
    }

    /** Returns how the process ended. If there are several callers, the first decides that. */
    End kill(End why) {
        synchronized (this) {
            if (end != null) return end;
            end = why;
            while (!idle.isEmpty()) idle.remove(idle.size() - 1).close();
            notifyAll();
        }
        // Process.destroyForcibly would also close the output, where a goodbye may still be unread.
        process.toHandle().destroyForcibly();
        return why;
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
        try {
            reportCaught();
            synchronized (control) {
                control.send(new Wire.FromAgent.Farewell(invalidated));
            }
            if (!(control.receive() instanceof Wire.FromCompiler.Goodbye goodbye)) throw unexpectedMessage();
            if (goodbye.fault() != null) StrictMode.noteFailure(goodbye.fault());
            hasSaidGoodbye = true;
            return awaitExit() && process.exitValue() == 0;
        } catch (IOException error) {
            return false;
        } finally {
            kill(End.DIED);
        }
    }

    /** A service manager stops an application by sending SIGTERM to all of its processes, which is no crash. */
    boolean hasCrashed() {
        if (end != End.DIED || hasSaidGoodbye) return false;
        return !awaitExit() || process.exitValue() != TERMINATED;
    }

    private boolean awaitExit() {
        while (true) {
            try {
                return process.waitFor(timeoutMs, TimeUnit.MILLISECONDS);
            } catch (InterruptedException error) {
                // The thread that exits the JVM may have an interrupt pending.
            }
        }
    }
}
