/** Ends the command with a message. Status 2 is for bad input. */
final class Failure extends Exception {
    private static final long serialVersionUID = 1;
    final int status;

    Failure(int status, String message) {
        super(message);
        this.status = status;
    }
}
