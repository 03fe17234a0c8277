import java.lang.reflect.Method;

/** Hands the agent throwables that the JVM raises too rarely for a test, as the agent's own catch blocks would. */
final class Throwables {
    static final class Loud extends LinkageError {
        private static final long serialVersionUID = 1;

        @Override
        public String getMessage() {
            System.err.println("the agent ran the application's code");
            return "";
        }
    }

    static int hot(int x) {
        return x * 31 + 7;
    }

    public static void main(String[] args) throws ReflectiveOperationException {
        Class<?> counter = Class.forName("lanner.agent.state.CaughtExceptions");
        Method note = counter.getMethod("note", String.class, Throwable.class);
        note.invoke(null, "testing", new NoClassDefFoundError("Missing"));
        note.invoke(null, "testing", new OutOfMemoryError());
        note.invoke(null, "testing", new Loud());

        LinkageError agentsOwn = new NoSuchMethodError("changed");
        StackTraceElement agentsFrame = new StackTraceElement("lanner.agent.vm.Vm", "wrap", null, 1);
        agentsOwn.setStackTrace(new StackTraceElement[] {agentsFrame});
        note.invoke(null, "testing", agentsOwn);
        for (int kind = 0; kind < 100; kind++) note.invoke(null, "testing kind " + kind, new IllegalStateException());

        int sum = 0;
        for (int i = 0; i < 20_000; i++) sum = hot(sum);
    }
}
