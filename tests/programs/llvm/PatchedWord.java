import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;

/** A word is written, and the next iteration changes one byte of it before reading it (llvm-project 224832). */
public class PatchedWord {
    static final VarHandle WORDS = MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.LITTLE_ENDIAN);

    static int chain(byte[] bytes, int n) {
        for (int i = 0; i < n; i++) {
            bytes[4 * i + 1] = 7;
            WORDS.set(bytes, 4 * i + 4, (int) WORDS.get(bytes, 4 * i) * 3 + 1);
        }
        return (int) WORDS.get(bytes, 4 * n);
    }

    public static void main(String[] args) throws Exception {
        Repeat.run(3000, () -> chain(new byte[256], 50));
    }
}
