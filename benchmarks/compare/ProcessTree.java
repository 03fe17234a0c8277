import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** A JVM, and Lanner's processes that serve it. */
final class ProcessTree {
    private final Children children;
    private final ProcessHandle jvm;
    private final Set<ProcessHandle> members = new LinkedHashSet<>();
    private long peakKilobytes;

    ProcessTree(Children children, ProcessHandle jvm) {
        this.children = children;
        this.jvm = jvm;
        members.add(jvm);
    }

    /** A process can start another just before it stops, so this looks again until it finds no new one. */
    void stop() {
        do {
            for (ProcessHandle process : members) Posix.signal(process, Posix.SIGSTOP);
        } while (findNewMembers());
    }

    void resume() {
        // From the leaves up, so that the agent never finds its compiler stopped.
        for (ProcessHandle process : List.copyOf(members).reversed()) Posix.signal(process, Posix.SIGCONT);
    }

    void kill() {
        stop();
        members.forEach(ProcessHandle::destroyForcibly);
        jvm.onExit().join();
        children.forgetEnded();
    }

    /** Returns whether there were any. */
    boolean findNewMembers() {
        members.removeIf(process -> !process.isAlive());
        List<ProcessHandle> compilers = ProcessHandle.allProcesses().filter(this::isCompiler).toList();
        boolean hasGrown = jvm.isAlive() && members.addAll(compilers);
        for (ProcessHandle member : List.copyOf(members)) hasGrown |= members.addAll(member.descendants().toList());
        children.watch(members);
        return hasGrown;
    }

    /** The compiler is not the JVM's child, and names it in its last argument. */
    private boolean isCompiler(ProcessHandle process) {
        String[] arguments = process.info().arguments().orElse(new String[0]);
        return arguments.length > 0 && arguments[arguments.length - 1].equals("--pid=" + jvm.pid());
    }

    /** Live processes count to the nanosecond. One that has ended counts through its parent, in the kernel's ticks. */
    long cpuNanos() {
        long nanos = 0;
        for (ProcessHandle process : members) {
            nanos += Posix.cpuNanos(process);
            String stat = read(folder(process).resolve("stat"));
            if (stat.isEmpty()) continue;
            // After the name come the state and twelve more fields, and then the children's user and system times.
            String[] fields = stat.substring(stat.lastIndexOf(')') + 2).split(" ");
            nanos += Posix.TICK_NANOS * (Long.parseLong(fields[13]) + Long.parseLong(fields[14]));
        }
        return nanos;
    }

    /** The CPU time of Lanner's processes. */
    long lannerCpuNanos() {
        return cpuNanos() - Posix.cpuNanos(jvm);
    }

    /** The CPU time of HotSpot's threads for its optimizing compiler, whether that is C2 or Graal. */
    long compilerThreadNanos() throws IOException {
        return threadNanos("C2 Compiler") + threadNanos("JVMCI Compiler");
    }

    /** The CPU time of Lanner's own threads in the JVM. */
    long agentThreadNanos() throws IOException {
        return threadNanos("Lanner");
    }

    private long threadNanos(String namePrefix) throws IOException {
        long nanos = 0;
        try (Stream<Path> threads = Files.list(folder(jvm).resolve("task"))) {
            for (Path thread : threads.toList()) {
                if (!read(thread.resolve("comm")).startsWith(namePrefix)) continue;
                String times = read(thread.resolve("schedstat"));
                if (!times.isEmpty()) nanos += Long.parseLong(times.split(" ")[0]);
            }
        }
        return nanos;
    }

    /** Notes the peak resident memory of Lanner's live processes, together. */
    void sampleMemory() {
        peakKilobytes = Math.max(peakKilobytes, lannerKilobytes("VmHWM:"));
    }

    /** The resident memory of Lanner's processes now. */
    double lannerMegabytes() {
        return megabytes(lannerKilobytes("VmRSS:"));
    }

    double jvmMegabytes() {
        return megabytes(kilobytes(read(folder(jvm).resolve("status")), "VmRSS:"));
    }

    private long lannerKilobytes(String label) {
        long ownKilobytes = 0;
        long mappedKilobytes = 0;
        for (ProcessHandle process : members) {
            // A process that the JVM is just starting still shares its program, and its memory.
            if (process.info().command().equals(jvm.info().command())) continue;
            String status = read(folder(process).resolve("status"));
            ownKilobytes += kilobytes(status, label) - kilobytes(status, "RssFile:");
            // They all map the same program and LLVM, which are in memory once.
            mappedKilobytes = Math.max(mappedKilobytes, kilobytes(status, "RssFile:"));
        }
        return ownKilobytes + mappedKilobytes;
    }

    double peakMegabytes() {
        return megabytes(peakKilobytes);
    }

    private static double megabytes(long kilobytes) {
        return Math.round(kilobytes * 1024 / 1e6);
    }

    private static long kilobytes(String status, String label) {
        return status.lines().filter(line -> line.startsWith(label)).mapToLong(line -> Long.parseLong(line.replaceAll("\\D", ""))).sum();
    }

    private static Path folder(ProcessHandle process) {
        return Path.of("/proc/" + process.pid());
    }

    /** Returns nothing for a process or thread that has ended. */
    private static String read(Path file) {
        try {
            return Files.readString(file);
        } catch (IOException ended) {
            return "";
        }
    }
}
