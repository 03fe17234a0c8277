import java.util.Arrays;

/** Spends its time in one method of a class that has hundreds. */
public final class Hasher {
    private Hasher() {}

    public static void main(String[] arguments) {
        long[] numbers = new long[4096];
        int expected = Arrays.hashCode(numbers);
        System.out.println("ready");
        while (!Work.isStepDue()) {
            if (Arrays.hashCode(numbers) != expected) throw new AssertionError("a wrong hash");
        }
    }
}
