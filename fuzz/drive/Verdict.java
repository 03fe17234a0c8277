package fuzz.drive;

/** What became of one program. */
record Verdict(Kind kind, String detail) {
    enum Kind {
        SAME("agrees with the interpreter"),
        /** Agrees, but that says nothing about Lanner. */
        NOT_COMPILED("was not compiled"),
        DIFFERENT("differs from the interpreter"),
        CRASH("crashes the JVM"),
        HANG("hangs"),
        COMPILER_FAULT("breaks the compiler");

        final String phrase;

        Kind(String phrase) {
            this.phrase = phrase;
        }
    }

    boolean isFailure() {
        return kind != Kind.SAME && kind != Kind.NOT_COMPILED;
    }

    /** Wrong code shows in several ways, and may change from one to another as the program shrinks. */
    boolean failsLike(Verdict other) {
        return isFailure() && (kind == Kind.COMPILER_FAULT) == (other.kind == Kind.COMPILER_FAULT);
    }
}
