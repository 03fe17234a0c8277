package lanner.agent.wire;

import java.io.EOFException;
import java.io.IOException;
import java.io.InterruptedIOException;
import lanner.agent.state.Starter;

/** A pair of pipes to and from the compiler process. One thread uses it at a time. */
public final class Channel {
    private static final int MAX_MESSAGE = 256 << 20;

    private final long fromCompiler;
    private final long toCompiler;
    private final byte[] header = new byte[Encoder.HEADER];
    private volatile long patienceMs;
    private volatile boolean isClosed;
    private boolean awaitsRoom;

    /** A wait that outlasts the patience throws {@link InterruptedIOException}. */
    public Channel(long fromCompiler, long toCompiler, long patienceMs) {
        this.fromCompiler = fromCompiler;
        this.toCompiler = toCompiler;
        this.patienceMs = patienceMs;
    }

    public static Channel open(Wire.Channel paths, long patienceMs) throws IOException {
        long fromCompiler = Starter.openPipe(paths.fromCompiler(), false);
        try {
            return new Channel(fromCompiler, Starter.openPipe(paths.toCompiler(), true), patienceMs);
        } catch (IOException | OutOfMemoryError error) {
            Starter.close(fromCompiler);
            throw error;
        }
    }

    public void setPatience(long patienceMs) {
        this.patienceMs = patienceMs;
    }

    /** From now on a message stays in its pipe while the heap or the metaspace is short. */
    public void awaitRoomForEachMessage() {
        awaitsRoom = true;
    }

    public void send(Wire.FromAgent message) throws IOException {
        Encoder encoder = new Encoder();
        message.write(encoder);
        Starter.write(toCompiler, encoder.finish(), encoder.size(), patienceMs);
    }

    public void sendSamples() throws IOException {
        Starter.sendSamples(toCompiler, patienceMs);
    }

    public void sendCounters(int words) throws IOException {
        Starter.sendCounters(words, toCompiler, patienceMs);
    }

    public Wire.FromCompiler receive() throws IOException {
        fill(header);
        if (awaitsRoom) Starter.awaitRoom();
        long length = LittleEndian.get(header);
        if (length > MAX_MESSAGE) throw new IOException("a message of " + length + " bytes is too long");
        byte[] frame = new byte[(int) length];
        fill(frame);
        try {
            return Wire.FromCompiler.read(new Decoder(frame));
        } catch (RuntimeException error) {
            throw new IOException("it sent a malformed message", error);
        }
    }

    private void fill(byte[] bytes) throws IOException {
        for (int done = 0; done < bytes.length; ) {
            int count = Starter.read(fromCompiler, bytes, done, patienceMs);
            if (count == 0) throw new EOFException("it ended unexpectedly");
            done += count;
        }
    }

    /** Returns whether the application has closed one of the pipes. */
    public boolean isCutOff() {
        return !(Starter.isOpen(fromCompiler) && Starter.isOpen(toCompiler)) && !isClosed;
    }

    public void close() {
        isClosed = true;
        Starter.close(fromCompiler);
        Starter.close(toCompiler);
    }
}
