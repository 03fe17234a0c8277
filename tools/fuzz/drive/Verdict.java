package fuzz.drive;

import fuzz.runtime.Violation.Rule;

/** What became of one program. */
record Verdict(Kind kind, String detail) {
    enum Kind {
        SAME("agrees with the interpreter"),
        /** Agrees, but that says nothing about Lanner. */
        NOT_COMPILED("was not compiled"),
        DIFFERENT("differs from the interpreter"),
        STRAY_WRITE("writes out of bounds"),
        RACE("breaks the memory model"),
        CRASH("crashes the JVM"),
        HANG("hangs"),
        COMPILER_FAULT("breaks the compiler");

        final String phrase;

        Kind(String phrase) {
            this.phrase = phrase;
        }
    }

    /** For a line of {@link fuzz.runtime.Runner} that is not the expected one. */
    static Verdict ofWrongDigest(String line) {
        String[] words = line.split(" ", 4);
        if (words.length < 4) {
            return new Verdict(Kind.DIFFERENT, "");
        }
        return new Verdict(words[2].equals(Rule.ARRAY_BOUNDS.name()) ? Kind.STRAY_WRITE : Kind.RACE, words[3]);
    }

    boolean isFailure() {
        return kind != Kind.SAME && kind != Kind.NOT_COMPILED;
    }

    /** Wrong code shows in several ways, and may change from one to another as the program shrinks. */
    boolean failsLike(Verdict other) {
        return isFailure() && (kind == Kind.COMPILER_FAULT) == (other.kind == Kind.COMPILER_FAULT);
    }
}
