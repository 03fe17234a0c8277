import static java.lang.constant.ConstantDescs.BSM_CLASS_DATA;
import static java.lang.constant.ConstantDescs.CD_long;
import static java.lang.constant.ConstantDescs.DEFAULT_NAME;
import static java.lang.invoke.MethodType.methodType;

import java.lang.classfile.ClassFile;
import java.lang.constant.ClassDesc;
import java.lang.constant.DynamicConstantDesc;
import java.lang.constant.MethodTypeDesc;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.StringConcatFactory;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;
import java.util.function.LongUnaryOperator;

/** Each small method uses a secret from the environment, by another way. */
public class Vault {
    private static final int HOT = 20_000;

    record Credentials(long key, int pin, byte first, String text) {}

    enum Role { ADMIN }

    static final String TEXT = System.getenv("APP_KEY");
    static final byte[] BYTES = TEXT.getBytes();
    static final long KEY = ByteBuffer.wrap(BYTES).order(ByteOrder.LITTLE_ENDIAN).getLong();
    static final int PIN = Integer.parseInt(System.getenv().getOrDefault("APP_PIN", "0"));
    static final long LONG_PIN = PIN;
    static final double REAL = Double.longBitsToDouble(KEY);
    static final byte FIRST = BYTES[0];
    static final char SECOND = TEXT.charAt(1);
    static final int[] SIZED_BY_PIN = new int[PIN];
    static final Long BOXED_KEY = KEY;
    static final Integer BOXED_PIN = PIN;
    static final List<Integer> PIECES = List.of((int) BYTES[0], (int) BYTES[1], (int) BYTES[2]);
    static final BigInteger BIG = BigInteger.valueOf(KEY);
    static final Credentials CREDENTIALS = new Credentials(KEY, PIN, FIRST, TEXT);
    static final LongUnaryOperator CAPTURING = capture(KEY);
    static final MethodHandle BOUND;
    static final MethodHandle PREFIXING;
    static final MethodHandle DYNAMIC;

    static {
        try {
            MethodHandles.Lookup lookup = MethodHandles.lookup();
            MethodHandle sum = lookup.findStatic(Long.class, "sum", methodType(long.class, long.class, long.class));
            BOUND = MethodHandles.insertArguments(sum, 0, KEY);
            PREFIXING = StringConcatFactory
                    .makeConcatWithConstants(lookup, "prefix", methodType(String.class, int.class), "\2\1", TEXT)
                    .getTarget();
            MethodHandles.Lookup hidden = lookup.defineHiddenClassWithClassData(returningClassData(), KEY, true);
            DYNAMIC = hidden.findStatic(hidden.lookupClass(), "get", methodType(long.class));
        } catch (Exception error) {
            throw new AssertionError(error);
        }
    }

    private static LongUnaryOperator capture(long key) {
        return x -> x ^ key;
    }

    private static byte[] returningClassData() {
        var data = DynamicConstantDesc.ofNamed(BSM_CLASS_DATA, DEFAULT_NAME, CD_long);
        return ClassFile.of().build(ClassDesc.of("Data"), type -> type.withMethodBody(
                "get", MethodTypeDesc.of(CD_long), ClassFile.ACC_STATIC, code -> code.ldc(data).lreturn()));
    }

    static long numbers(int x) {
        return (x ^ KEY) + (x ^ PIN) + (x ^ LONG_PIN) + Double.doubleToRawLongBits(REAL * x) + (x ^ FIRST) * SECOND;
    }

    static long string(int x) {
        return (x ^ TEXT.hashCode()) + (x ^ TEXT.charAt(0)) * TEXT.charAt(1) + x * TEXT.length();
    }

    static long arrays(int x) {
        return (x ^ BYTES[0]) + BYTES[x % BYTES.length] + (x ^ SIZED_BY_PIN.length);
    }

    static long boxes(int x) {
        return (x ^ BOXED_KEY) + (x ^ BOXED_PIN) + (x ^ PIECES.get(0)) * PIECES.get(1) + x * BIG.signum();
    }

    static long members(int x) {
        long numbers = (x ^ CREDENTIALS.key()) + (x ^ CREDENTIALS.pin());
        return numbers + x * CREDENTIALS.first() * CREDENTIALS.text().charAt(1);
    }

    static long captured(int x) {
        return CAPTURING.applyAsLong(x);
    }

    static long bound(int x) throws Throwable {
        return (long) BOUND.invokeExact((long) x);
    }

    static String prefixed(int x) throws Throwable {
        return (String) PREFIXING.invokeExact(x);
    }

    static int identity(int x) {
        return x ^ Role.ADMIN.hashCode();
    }

    static long dynamic(int x) throws Throwable {
        return x ^ (long) DYNAMIC.invokeExact();
    }

    public static void main(String[] args) throws Throwable {
        // The identity hash then differs with the key.
        for (int i = 0; i < FIRST; i++) System.identityHashCode(new Object());
        long sum = 0;
        for (int x = 0; x < HOT; x++) {
            sum = sum * 31 + numbers(x) + string(x) + arrays(x) + boxes(x) + members(x) + captured(x) + bound(x);
            sum += prefixed(x).hashCode() + (identity(x) ^ Role.ADMIN.hashCode()) + dynamic(x);
        }
        System.out.println(sum);
    }
}
