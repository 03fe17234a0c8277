/** A compiler under comparison. */
enum Side {
    C2("C2"),
    LANNER("Lanner"),
    GRAAL("Graal");

    private final String title;

    Side(String title) {
        this.title = title;
    }

    static Side named(String name) throws Failure {
        for (Side side : values()) {
            if (side.title.equalsIgnoreCase(name.strip())) return side;
        }
        throw new Failure(2, "there is no side '" + name + "': the sides are c2, lanner and graal");
    }

    @Override
    public String toString() {
        return title;
    }
}
