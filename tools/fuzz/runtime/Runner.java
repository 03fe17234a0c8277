package fuzz.runtime;

/**
 * {@code Runner FIRST END [trace]} prints the digest of each program {@code gen.pN.Main} on the class path, or in its
 * place the rule that the program broke.
 */
public final class Runner {
    private Runner() {}

    public static void main(String[] args) throws ReflectiveOperationException {
        for (int index = Integer.parseInt(args[0]); index < Integer.parseInt(args[1]); index++) {
            var subject = (Subject) Class.forName("gen.p" + index + ".Main").getConstructor().newInstance();
            try {
                System.out.println("digest " + index + " " + Long.toHexString(subject.digest(args.length > 2)));
            } catch (Violation e) {
                System.out.println("digest " + index + " " + e.rule + " " + e.getMessage());
                // The next programs would be blamed for the damaged heap.
                if (e.rule == Violation.Rule.ARRAY_BOUNDS) {
                    return;
                }
            }
        }
    }
}
