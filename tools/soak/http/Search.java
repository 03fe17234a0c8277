import java.net.InetSocketAddress;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.eclipse.jetty.io.Content;
import org.eclipse.jetty.server.Handler;
import org.eclipse.jetty.server.Request;
import org.eclipse.jetty.server.Response;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.util.Callback;

/** Ranks a catalogue for each request, and answers with status 500 if the result ever changes. Prints its address. */
final class Search extends Handler.Abstract {
    private static final int ITEMS = 300, FEATURES = 256, SHOWN = 10;

    private record Item(int id, byte[] features) {}

    private record Hit(int id, int score) {}

    private final List<Item> items = IntStream.range(0, ITEMS).mapToObj(Search::item).toList();
    private final String expected = nearest(items.getFirst());

    private static Item item(int id) {
        byte[] features = new byte[FEATURES];
        new Random(id).nextBytes(features);
        return new Item(id, features);
    }

    private static int score(byte[] a, byte[] b) {
        int sum = 0;
        for (int i = 0; i < a.length; i++) sum += a[i] * b[i];
        return sum;
    }

    private String nearest(Item query) {
        return items.stream().map(it -> new Hit(it.id(), score(it.features(), query.features())))
                .sorted(Comparator.comparingInt(Hit::score).reversed()).limit(SHOWN)
                .map(it -> "{\"id\":" + it.id() + ",\"score\":" + it.score() + "}")
                .collect(Collectors.joining(",", "[", "]"));
    }

    @Override
    public boolean handle(Request request, Response response, Callback callback) {
        String answer = nearest(items.getFirst());
        response.setStatus(answer.equals(expected) ? 200 : 500);
        Content.Sink.write(response, true, answer, callback);
        return true;
    }

    public static void main(String[] args) throws Exception {
        Server server = new Server(new InetSocketAddress("127.0.0.1", 0));
        server.setHandler(new Search());
        server.start();
        System.out.println(server.getURI());
    }
}
