/** One hot method. */
public final class Small {
    private Small() {}

    public static void main(String[] arguments) {
        int digest = 0;
        for (int i = 0; i < 50_000; i++) digest = mix(digest, i);
        System.out.println(digest);
    }

    static int mix(int digest, int value) {
        return 31 * digest + value;
    }
}
