import java.util.ArrayList;
import java.util.List;
import java.util.Random;

/** Shapes of code for which C2 has an optimization of its own. */
final class Idioms {
    private static final int COUNT = 256;

    private static int sumOfTree(int[][] children, int node) {
        int sum = node;
        for (int child : children[node]) sum += sumOfTree(children, child);
        return sum;
    }

    private static void addText(Harness harness, int[] numbers) {
        String[] words = new Inputs().words(2000).split(" ");
        StringBuffer shared = new StringBuffer();
        harness.part("builder", () -> {
            long sum = 0;
            for (int i = 0; i < 32; i++) {
                String line = new StringBuilder().append("the entry ").append(words[i]).append(" has the value ")
                        .append(numbers[i]).append('.').toString();
                sum += line.charAt(line.length() / 2);
            }
            return sum;
        });
        harness.part("localBuffer", () -> {
            long sum = 0;
            for (int i = 0; i < 32; i++) {
                StringBuffer buffer = new StringBuffer();
                for (int word = 0; word < 3; word++) buffer.append(words[i + word]);
                sum += buffer.length();
            }
            return sum;
        });
        harness.part("sharedBuffer", () -> {
            shared.setLength(0);
            for (int i = 0; i < 32; i++) shared.append('(').append('x').append(')');
            return shared.length();
        });
    }

    private static void addLoops(Harness harness, int[] numbers) {
        int[][] children = new int[COUNT][];
        for (int i = 0; i < COUNT; i++) children[i] = 2 * i + 2 < COUNT ? new int[] {2 * i + 1, 2 * i + 2} : new int[0];
        harness.part("indexOfMaximum", () -> {
            int best = 0;
            for (int i = 1; i < numbers.length; i++) {
                if (numbers[i] > numbers[best]) best = i;
            }
            return best;
        });
        harness.part("guardedLoop", () -> {
            long sum = 0;
            for (int number : numbers) sum += children[number & COUNT - 1].length;
            return sum;
        });
        harness.part("variableStride", () -> {
            long sum = 0;
            for (int stride = 1; stride < 5; stride++) {
                for (int i = 0; i < numbers.length; i += stride) sum += numbers[i];
            }
            return sum;
        });
        harness.part("recursion", () -> sumOfTree(children, 0));
    }

    public static void main(String[] args) throws Exception {
        int[] numbers = new Random(8).ints(COUNT, 0, 1 << 20).toArray();
        List<Integer> list = new ArrayList<>(List.of(1, 2, 3, 4, 5, 6, 7, 8));
        Harness harness = new Harness(100);
        addText(harness, numbers);
        addLoops(harness, numbers);
        harness.part("boxAcrossMerge", () -> {
            Long sum = 0L;
            for (int number : numbers) {
                Integer term = number % 3 == 0 ? Integer.valueOf(number) : Integer.valueOf(-number);
                sum += term;
            }
            return sum;
        });
        harness.part("toArray", () -> {
            long sum = 0;
            for (int i = 0; i < 32; i++) sum += list.toArray(new Integer[0])[i & 7];
            return sum;
        });
        harness.part("scalars", () -> {
            long sum = 0;
            for (int number : numbers) {
                sum += Integer.compareUnsigned(number, 1 << 19) + Short.reverseBytes((short) number) + Math.incrementExact(number);
                sum += (long) Math.signum(number - 500_000.0) + (Double.isFinite(1.0 / (number & 3)) ? 1 : 0);
                sum += Character.isDigit((char) (number & 127)) ? 1 : 0;
            }
            return sum;
        });
        harness.run(args);
    }
}
