import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** The peak resident memory of the processes below a JVM, together. */
final class MemoryWatch {
    private final Process jvm;
    private List<ProcessHandle> compilers = List.of();
    private int samples;
    private long peakKilobytes;

    MemoryWatch(Process jvm) {
        this.jvm = jvm;
    }

    void sample() {
        // Finding them reads all of /proc, which would disturb the run if done each time.
        if (samples++ % 10 == 0) compilers = jvm.descendants().toList();
        long own = 0, files = 0;
        for (ProcessHandle process : compilers) {
            try {
                for (String line : Files.readAllLines(Path.of("/proc/" + process.pid() + "/status"))) {
                    if (!line.startsWith("Rss")) continue;
                    long kilobytes = Long.parseLong(line.replaceAll("\\D", ""));
                    // They all map the same program and LLVM, which are in memory once.
                    if (line.startsWith("RssFile")) files = Math.max(files, kilobytes);
                    else own += kilobytes;
                }
            } catch (IOException ended) {
                // A worker that has ended holds nothing.
            }
        }
        peakKilobytes = Math.max(peakKilobytes, own + files);
    }

    double peakMegabytes() {
        return Math.round(peakKilobytes * 1024 / 1e6);
    }
}
