/** A loop under as many frames as a method of its size may be inlined into. */
final class DeepLoop {
    static int root(String text) {
        return level1(text);
    }

    static int level1(String text) { return level2(text) + 1; }
    static int level2(String text) { return level3(text) + 1; }
    static int level3(String text) { return level4(text) + 1; }
    static int level4(String text) { return level5(text) + 1; }
    static int level5(String text) { return level6(text) + 1; }
    static int level6(String text) { return level7(text) + 1; }
    static int level7(String text) { return level8(text) + 1; }
    static int level8(String text) { return level9(text) + 1; }
    static int level9(String text) { return level10(text) + 1; }
    static int level10(String text) { return level11(text) + 1; }
    static int level11(String text) { return level12(text) + 1; }
    static int level12(String text) { return level13(text) + 1; }
    static int level13(String text) { return level14(text) + 1; }
    static int level14(String text) { return hash(text) + 1; }

    static int hash(String text) {
        int hash = 0;
        for (int i = 0; i < text.length(); i++) hash = (hash * 31 + text.charAt(i)) ^ (hash >>> 7);
        return hash;
    }

    public static void main(String[] args) {
        Tally.print("hash", _ -> root("lanner"));
    }
}
