import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.IOException;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.file.Path;

/**
 * An access beyond the end of a truncated file throws InternalError. The VM steps over the faulting instruction, so
 * it must be able to decode each one that the compiler chooses. The arguments are a folder and the cases.
 */
final class TruncatedFile {
    static final int PAGE = 4096;
    static final VarHandle INTS = MethodHandles.byteBufferViewVarHandle(int[].class, ByteOrder.LITTLE_ENDIAN);

    static long readByte(ByteBuffer it, int at) {
        return it.get(at);
    }

    static long readShort(ByteBuffer it, int at) {
        return it.getShort(at) + it.getChar(at + 2);
    }

    static long readInt(ByteBuffer it, int at) {
        return it.getInt(at) * 1000 + Integer.bitCount(it.getInt(at + 4)) + (it.getInt(at + 8) >> at);
    }

    static long readLong(ByteBuffer it, int at) {
        return it.getLong(at) + Long.numberOfLeadingZeros(it.getLong(at + 8)) + (it.getLong(at + 16) == 77 ? 1 : 0);
    }

    static long readFloats(ByteBuffer it, int at) {
        return (long) (it.getFloat(at) * it.getDouble(at + 8) + Math.floor(it.getDouble(at + 16)) + it.getInt(at + 24));
    }

    static long readSwapped(ByteBuffer it, int at) {
        return Long.reverseBytes(it.getLong(at)) + Integer.reverseBytes(it.getInt(at + 8));
    }

    static long readLoop(ByteBuffer it, int at) {
        long sum = 0;
        for (int i = at - 64; i < at + 64; i++) sum += it.get(i);
        return sum;
    }

    /** LLVM would make {@code movsxd}, {@code cmp word} and {@code test byte} of these. */
    static long readFolded(ByteBuffer it, int at) {
        return (long) it.getInt(at) + (it.getShort(at + 4) == 1000 ? 3 : 0) + ((it.get(at + 6) & 4) == 0 ? 0 : 7);
    }

    static long write(ByteBuffer it, int at) {
        it.put(at, (byte) 1).putShort(at + 2, (short) 0x1234).putInt(at + 4, it.getInt(at + 4) + 1000);
        it.putLong(at + 8, Long.reverseBytes(at)).putDouble(at + 16, at).putFloat(at + 24, at);
        it.put(at + 28, (byte) (it.get(at + 28) + 1)).putShort(at + 30, (short) (it.getShort(at + 30) | 8));
        return 0;
    }

    static long writeLoop(ByteBuffer it, int at) {
        for (int i = at - 64; i < at + 64; i++) it.put(i, (byte) i);
        return 0;
    }

    static long atomic(ByteBuffer it, int at) {
        return (int) INTS.getVolatile(it, at) + (int) INTS.compareAndExchange(it, at, 1, 2);
    }

    static long bulk(ByteBuffer it, int at) {
        byte[] bytes = new byte[128];
        it.get(at - 64, bytes);
        return bytes[100];
    }

    interface Access {
        long run(ByteBuffer buffer, int at);
    }

    static Access named(String name) {
        return switch (name) {
            case "readByte" -> TruncatedFile::readByte;
            case "readShort" -> TruncatedFile::readShort;
            case "readInt" -> TruncatedFile::readInt;
            case "readLong" -> TruncatedFile::readLong;
            case "readFloats" -> TruncatedFile::readFloats;
            case "readSwapped" -> TruncatedFile::readSwapped;
            case "readLoop" -> TruncatedFile::readLoop;
            case "readFolded" -> TruncatedFile::readFolded;
            case "write" -> TruncatedFile::write;
            case "writeLoop" -> TruncatedFile::writeLoop;
            case "atomic" -> TruncatedFile::atomic;
            case "bulk" -> TruncatedFile::bulk;
            default -> throw new IllegalArgumentException(name);
        };
    }

    static String opaqueFault(Access access, ByteBuffer buffer) throws InterruptedException {
        try {
            access.run(buffer, PAGE);
            // The error is asynchronous.
            for (int i = 0; i < 1000; i++) Thread.sleep(1);
            return "no error";
        } catch (InternalError expected) {
            return "InternalError";
        }
    }

    public static void main(String[] args) throws IOException, InterruptedException {
        for (int arg = 1; arg < args.length; arg++) {
            Access access = named(args[arg]);
            Path path = Path.of(args[0], ProcessHandle.current().pid() + args[arg]);
            try (FileChannel file = FileChannel.open(path, CREATE_NEW, READ, WRITE)) {
                ByteBuffer buffer = file.map(FileChannel.MapMode.READ_WRITE, 0, 2 * PAGE);
                buffer.order(ByteOrder.LITTLE_ENDIAN);
                for (int i = 0; i < Tally.CALLS; i++) access.run(buffer, PAGE);
                file.truncate(PAGE);
                System.out.println(args[arg] + ": " + opaqueFault(access, buffer));
                System.out.println("what is left: " + access.run(buffer, 64));
            }
        }
    }
}
