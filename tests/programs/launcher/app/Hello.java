package app;

/** Ends before anything is hot. */
final class Hello {
    public static void main(String[] args) {
        System.out.println("hello");
    }
}
