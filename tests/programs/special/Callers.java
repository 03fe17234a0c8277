import java.lang.StackWalker.Option;
import java.lang.invoke.MethodHandles;
import java.lang.reflect.Method;
import java.util.List;

/** A method that asks for its caller is told the inlined method, not the one that it was inlined into. */
final class Callers {
    static final StackWalker WALKER = StackWalker.getInstance(Option.RETAIN_CLASS_REFERENCE);

    static Object lookup() {
        return List.of(Insider.lookup(), MethodHandles.lookup().lookupClass());
    }

    static Object reflect(Method method, int i) throws ReflectiveOperationException {
        return i % 2 == 0 ? Insider.invoke(method) : method.invoke(null);
    }

    static Object callerClass() {
        return List.of(Insider.callerClass(), whoCalls());
    }

    static Class<?> whoCalls() {
        return WALKER.getCallerClass();
    }

    static Object walk(int i) {
        if (i % 2 == 0) return Insider.walk();
        return opaqueWalk();
    }

    static Object opaqueWalk() {
        return WALKER.walk(frames -> frames.limit(3).map(it -> it + "@" + it.getByteCodeIndex()).toList());
    }

    public static void main(String[] args) throws ReflectiveOperationException {
        Method secret = Insider.class.getDeclaredMethod("secret");
        Tally.print("lookup", _ -> lookup());
        Tally.print("reflect", i -> reflect(secret, i));
        Tally.print("caller class", _ -> callerClass());
        Tally.print("walk", Callers::walk);
    }
}
