package fuzz.drive;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads the compilations of generated methods from the file of {@code --stats}. */
final class Stats {
    record Compilation(int program, String method, String outcome, String reasons, boolean isOsr, double cpuMs) {
        boolean isInstalled() {
            return outcome.equals("compiled");
        }

        boolean isFault() {
            return reasons.startsWith("the compiler") || reasons.startsWith("the VM refused");
        }
    }

    private static final Pattern ENTRY = Pattern.compile("""
            "name":\\s"gen\\.p(\\d+)\\.([^(]+)\\( .*? "outcome":\\s"(\\w+)" .*? "reasons":\\s\\[\\s*"?(.*?)"?\\s*],
            \\s* "osr_bci":\\s(\\w+) .*? "compile_cpu_ms":\\s([\\d.]+)""", Pattern.DOTALL | Pattern.COMMENTS);

    private Stats() {}

    /** A JVM that died may have left no file. */
    static List<Compilation> read(Path file) throws IOException {
        var compilations = new ArrayList<Compilation>();
        Matcher entry = ENTRY.matcher(Files.exists(file) ? Files.readString(file) : "");
        while (entry.find()) {
            compilations.add(new Compilation(Integer.parseInt(entry.group(1)), entry.group(2), entry.group(3),
                    entry.group(4), !entry.group(5).equals("null"), Double.parseDouble(entry.group(6))));
        }
        return compilations;
    }
}
