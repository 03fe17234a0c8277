import java.lang.invoke.MethodHandles;
import java.lang.reflect.Method;

/** Inlined into {@link Callers}, which is no nestmate and so has fewer rights. */
final class Insider {
    private static String secret() {
        return "allowed";
    }

    static Class<?> lookup() {
        return MethodHandles.lookup().lookupClass();
    }

    static Object invoke(Method method) throws ReflectiveOperationException {
        return method.invoke(null);
    }

    static Class<?> callerClass() {
        return Callers.whoCalls();
    }

    static Object walk() {
        return Callers.opaqueWalk();
    }
}
