import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** A service's half of the protocol in benchmarks/README.md. wrk takes its turns for it, with {@code turns.lua}. */
final class Service {
    static final String HOST = "127.0.0.1";
    /** A service copies this header from each request to its response, which tells wrk what to expect. */
    static final String REQUEST_ID = "X-Request-Id";

    private final List<String> requests = new ArrayList<>();

    /** The response must be the same each time, in whatever order the requests come. */
    void request(String method, String path, String json) {
        requests.add(method + "\t" + path + "\t" + json);
    }

    void get(String path) {
        request("GET", path, "");
    }

    /** Writes the requests to the file that the program's argument names, and exits at the end of the input. */
    void serve(String[] args, int port, int connections) throws IOException {
        if (args.length > 0) Files.write(Path.of(args[0]), requests);
        System.out.print("\n@listening port=" + port + " connections=" + connections + "\n");
        System.out.flush();
        System.in.transferTo(OutputStream.nullOutputStream());
        System.exit(0);
    }
}
