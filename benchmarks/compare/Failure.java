/** Ends a side's run, or the whole command, with a message. */
final class Failure extends Exception {
    private static final long serialVersionUID = 1;

    final int exitStatus;

    Failure(String message) {
        this(1, message);
    }

    private Failure(int exitStatus, String message) {
        super(message);
        this.exitStatus = exitStatus;
    }

    static Failure badInput(String message) {
        return new Failure(2, message);
    }
}
