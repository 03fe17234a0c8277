import java.io.IOException;
import java.io.InputStream;
import java.lang.ProcessBuilder.Redirect;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A {@code lanner serve} on loopback, behind a relay that adds 2 ms to each round trip. */
final class Server implements AutoCloseable {
    private static final long ONE_WAY_NANOS = 1_000_000;

    private final Children children;
    private final Process process;
    private final int port;
    private final ServerSocket relay = new ServerSocket(0, 0, InetAddress.getLoopbackAddress());

    Server(Launcher launcher, Path cache) throws IOException, Failure {
        children = launcher.children;
        List<String> command = List.of(launcher.options.lanner.toString(), "serve", "--listen=127.0.0.1:0", "--cache=" + cache);
        process = children.start(command, Map.of(), Redirect.PIPE);
        port = Integer.parseInt(find("listening on .*:(\\d+)", String.valueOf(process.errorReader().readLine())));
        Thread.ofPlatform().daemon().start(this::accept);
    }

    String option() {
        return "--server=127.0.0.1:" + relay.getLocalPort();
    }

    double compileCpuMs() throws IOException, Failure {
        try (InputStream in = URI.create("http://127.0.0.1:" + port + "/metrics").toURL().openStream()) {
            String metrics = new String(in.readAllBytes(), StandardCharsets.UTF_8);
            return 1000 * Double.parseDouble(find("(?m)^lanner_compile_cpu_seconds_total (\\S+)", metrics));
        }
    }

    private static String find(String pattern, String text) throws Failure {
        Matcher match = Pattern.compile(pattern).matcher(text);
        if (!match.find()) throw new Failure("lanner serve said: " + text);
        return match.group(1);
    }

    private void accept() {
        try {
            while (true) {
                Socket client = relay.accept();
                Socket server = new Socket(InetAddress.getLoopbackAddress(), port);
                Thread.ofPlatform().daemon().start(() -> forward(client, server));
                Thread.ofPlatform().daemon().start(() -> forward(server, client));
            }
        } catch (IOException closed) {
            // The measurement is over.
        }
    }

    private static void forward(Socket from, Socket to) {
        byte[] buffer = new byte[1 << 20];
        try (from; to) {
            to.setTcpNoDelay(true);
            for (int count; (count = from.getInputStream().read(buffer)) >= 0; to.getOutputStream().write(buffer, 0, count)) {
                LockSupport.parkNanos(ONE_WAY_NANOS);
            }
        } catch (IOException closed) {
            // One end has gone.
        }
    }

    @Override
    public void close() throws IOException {
        relay.close();
        process.destroy();
        process.onExit().join();
        children.forgetEnded();
    }
}
