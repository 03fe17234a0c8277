import java.util.Arrays;

/** Searching, comparing and building strings, in both of their encodings. */
final class Strings {
    public static void main(String[] args) throws Exception {
        String[] latin = new Inputs().texts();
        String[] same = Arrays.stream(latin).map(it -> new String(it.toCharArray())).toArray(String[]::new);
        String[] wide = Arrays.stream(latin).map(it -> it + '\u20ac').toArray(String[]::new);
        String[] later = Arrays.stream(latin).map(it -> it + '\u20ad').toArray(String[]::new);
        char[][] chars = Arrays.stream(latin).map(String::toCharArray).toArray(char[][]::new);
        Harness harness = new Harness(200);
        harness.part("equals", () -> {
            long sum = 0;
            for (int i = 0; i < latin.length; i++) sum += latin[i].equals(same[i]) ? i : -1;
            return sum;
        });
        harness.part("compareTo", () -> {
            long sum = 0;
            for (int i = 0; i < latin.length; i++) sum += latin[i].compareTo(same[i]) + i;
            return sum;
        });
        harness.part("compareToWide", () -> {
            long sum = 0;
            for (int i = 0; i < latin.length; i++) sum += wide[i].compareTo(later[i]) + latin[i].compareTo(wide[i]);
            return sum;
        });
        harness.part("indexOfChar", () -> {
            long sum = 0;
            for (int i = 0; i < latin.length; i++) sum += latin[i].indexOf('!') + wide[i].indexOf('\u20ac');
            return sum;
        });
        harness.part("indexOfString", () -> {
            long sum = 0;
            for (int i = 0; i < latin.length; i++) sum += latin[i].indexOf("menkaz") + wide[i].indexOf("o\u20ac");
            return sum;
        });
        harness.part("hashCode", () -> {
            long sum = 0;
            for (String text : latin) sum += text.substring(1).hashCode();
            return sum;
        });
        harness.part("inflate", () -> {
            long sum = 0;
            for (String text : latin) sum += text.toCharArray()[text.length() / 2];
            return sum;
        });
        harness.part("compress", () -> {
            long sum = 0;
            for (char[] text : chars) sum += new String(text).charAt(text.length / 2);
            return sum;
        });
        harness.part("builder", () -> {
            long sum = 0;
            for (int i = 0; i < latin.length; i++) {
                sum += new StringBuilder().append(latin[i & 7]).append(i).append(':').toString().length();
            }
            return sum;
        });
        harness.part("concat", () -> {
            long sum = 0;
            for (int i = 0; i < latin.length; i++) sum += (latin[i & 7] + i + wide[i & 3]).charAt(2);
            return sum;
        });
        harness.run(args);
    }
}
