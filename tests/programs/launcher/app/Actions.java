package app;

import java.io.IOException;

/** Gets {@link Hot} compiled, then does what the first argument says. */
final class Actions {
    public static void main(String[] args) throws IOException {
        Hot.warmUp();
        switch (args[0]) {
            case "arguments" -> System.out.println(String.join("|", args));
            case "copy" -> System.in.transferTo(System.out);
            case "exit" -> System.exit(3);
            case "halt" -> Runtime.getRuntime().halt(4);
            case "throw" -> throw new IllegalStateException("on purpose");
            case "pid" -> System.out.println(ProcessHandle.current().pid());
            case "wait" -> awaitEndOfInput();
            default -> throw new IllegalArgumentException(args[0]);
        }
    }

    private static void awaitEndOfInput() throws IOException {
        Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println("hook")));
        System.out.println("ready");
        System.in.readAllBytes();
    }
}
