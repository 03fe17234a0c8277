import java.util.Random;
import java.util.StringJoiner;

/** Input that is the same in every run. */
final class Inputs {
    /** From a few bytes to a few thousand, and mostly short, as in real programs. */
    static final int[] LENGTHS = {3, 17, 8, 64, 5, 33, 12, 250, 7, 24, 1, 100, 16, 40, 1000, 4096};

    private static final String[] SYLLABLES = {
        "an", "ber", "co", "di", "el", "for", "ga", "hin", "is", "ju", "ka", "lo", "men", "no", "or", "pra", "re", "st", "tu", "ve",
    };

    final Random random = new Random(25);
    private final String[] vocabulary = new String[4000];

    Inputs() {
        for (int i = 0; i < vocabulary.length; i++) {
            StringBuilder word = new StringBuilder();
            for (int n = 2 + random.nextInt(3); n > 0; n--) word.append(SYLLABLES[random.nextInt(SYLLABLES.length)]);
            vocabulary[i] = word.toString();
        }
    }

    /** A few words are common and most are rare. */
    String word() {
        return vocabulary[(int) StrictMath.pow(vocabulary.length, random.nextDouble()) - 1];
    }

    String words(int count) {
        StringJoiner text = new StringJoiner(" ");
        for (int i = 0; i < count; i++) text.add(word());
        return text.toString();
    }

    /** ASCII texts, one for each of the lengths. */
    String[] texts() {
        String[] texts = new String[LENGTHS.length];
        for (int i = 0; i < texts.length; i++) texts[i] = words(LENGTHS[i]).substring(0, LENGTHS[i]);
        return texts;
    }

    /** Random bytes, one array for each of the lengths. */
    byte[][] buffers() {
        byte[][] buffers = new byte[LENGTHS.length][];
        for (int i = 0; i < buffers.length; i++) buffers[i] = bytes(LENGTHS[i]);
        return buffers;
    }

    int[][] intArrays() {
        int[][] arrays = new int[LENGTHS.length][];
        for (int i = 0; i < arrays.length; i++) arrays[i] = random.ints(LENGTHS[i]).toArray();
        return arrays;
    }

    byte[] bytes(int length) {
        byte[] bytes = new byte[length];
        random.nextBytes(bytes);
        return bytes;
    }
}
