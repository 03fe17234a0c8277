package lanner.agent.wire;

import java.io.Closeable;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;

/** A pair of pipes to and from the compiler process. One thread uses it at a time. */
public final class Channel {
    private final InputStream in;
    private final OutputStream out;
    /** Counts the beginnings and ends of waits, so it is odd during one. */
    private volatile int progress;
    // Only the watchdog's thread uses these two.
    private int seenProgress;
    private long waitedMs;

    public Channel(InputStream in, OutputStream out) {
        this.in = in;
        this.out = out;
    }

    public static Channel open(Wire.Channel paths) throws IOException {
        InputStream in = new FileInputStream(paths.fromCompiler());
        try {
            return new Channel(in, new FileOutputStream(paths.toCompiler()));
        } catch (IOException error) {
            close(in);
            throw error;
        }
    }

    public void send(Wire.FromAgent message) throws IOException {
        Encoder frame = new Encoder();
        message.write(frame);
        progress++;
        try {
            frame.sendTo(out);
        } finally {
            progress++;
        }
    }

    public Wire.FromCompiler receive() throws IOException {
        progress++;
        try {
            return Wire.FromCompiler.read(Decoder.receiveFrom(in));
        } catch (RuntimeException error) {
            throw new IOException("it sent a malformed message", error);
        } finally {
            progress++;
        }
    }

    /** Tells the channel that time has passed, and returns how long its present wait has lasted. */
    public long tick(long elapsedMs) {
        int now = progress;
        waitedMs = now == seenProgress && (now & 1) != 0 ? waitedMs + elapsedMs : 0;
        seenProgress = now;
        return waitedMs;
    }

    public void close() {
        close(in);
        close(out);
    }

    private static void close(Closeable stream) {
        try {
            stream.close();
        } catch (IOException error) {
            // Its other end is gone already.
        }
    }
}
