import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.locks.LockSupport;

/** A {@code lanner serve} on loopback, behind a relay that adds 2 ms to each round trip. */
final class Server implements AutoCloseable {
    private static final long ONE_WAY_NANOS = 1_000_000;

    private final Process process;
    private final int port;
    private final ServerSocket relay = new ServerSocket(0, 0, InetAddress.getLoopbackAddress());

    Server(Path cache) throws IOException, Failure {
        process = Runner.builder(List.of(System.getProperty("lanner"), "serve", "--listen=127.0.0.1:0", "--cache=" + cache)).start();
        String said = String.valueOf(process.errorReader().readLine());
        port = Integer.parseInt(Runner.find(said, "listening on .*:(\\d+)", "lanner serve", "port: " + said));
        Thread.ofPlatform().daemon().start(this::accept);
    }

    String option() {
        return "--server=127.0.0.1:" + relay.getLocalPort();
    }

    double compileCpuMs() throws IOException, Failure {
        try (InputStream in = URI.create("http://127.0.0.1:" + port + "/metrics").toURL().openStream()) {
            String metrics = new String(in.readAllBytes(), StandardCharsets.UTF_8);
            return 1000 * Runner.number(metrics, "(?m)^lanner_compile_cpu_seconds_total ", "the server");
        }
    }

    private void accept() {
        try {
            while (true) {
                Socket client = relay.accept(), server = new Socket(InetAddress.getLoopbackAddress(), port);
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
    }
}
