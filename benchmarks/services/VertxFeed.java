import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.VertxOptions;
import io.vertx.core.eventbus.DeliveryOptions;
import io.vertx.core.eventbus.Message;
import io.vertx.core.http.HttpServer;
import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import io.vertx.ext.web.Router;
import io.vertx.ext.web.RoutingContext;
import io.vertx.ext.web.handler.BodyHandler;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import org.slf4j.LoggerFactory;

/** A news feed on Vert.x and Netty: routing, JSON in and out, futures, and a call over the event bus. */
final class VertxFeed {
    private static final int USERS = 200, POSTS = 2000, FOLLOWED = 8, REQUESTS = 300, CONNECTIONS = 8;

    record Post(int id, int author, String text, List<String> tags, int likes) {
        JsonObject toJson() {
            return new JsonObject().put("id", id).put("author", author).put("text", text).put("tags", new JsonArray(tags))
                    .put("likes", likes);
        }
    }

    record User(String name, List<Integer> follows, List<Post> posts) {}

    private final Vertx vertx;
    private final List<User> users = new ArrayList<>();
    private final List<Post> posts = new ArrayList<>();

    private VertxFeed(Vertx vertx, Inputs inputs) {
        this.vertx = vertx;
        for (int id = 0; id < USERS; id++) {
            users.add(new User(inputs.words(2), inputs.random.ints(FOLLOWED, 0, USERS).boxed().toList(), new ArrayList<>()));
        }
        for (int id = 0; id < POSTS; id++) {
            Post post = new Post(id, inputs.random.nextInt(USERS), inputs.words(5 + inputs.random.nextInt(25)),
                    List.of(inputs.word(), inputs.word()), inputs.random.nextInt(500));
            posts.add(post);
            users.get(post.author()).posts().add(post);
        }
    }

    private Router router() {
        vertx.eventBus().<Integer>localConsumer("users", message -> {
            User user = users.get(message.body());
            message.reply(new JsonObject().put("name", user.name()).put("posts", user.posts().size()));
        });
        Router router = Router.router(vertx);
        router.route().handler(context -> {
            context.response().putHeader(Service.REQUEST_ID, context.request().getHeader(Service.REQUEST_ID));
            context.next();
        });
        router.get("/posts/:id").respond(this::postWithAuthor);
        router.get("/users/:id/feed").respond(context -> Future.succeededFuture(feed(context)));
        router.post("/events").handler(BodyHandler.create(false)).respond(context -> Future.succeededFuture(tally(context)));
        return router;
    }

    private Future<JsonObject> postWithAuthor(RoutingContext context) {
        Post post = posts.get(Integer.parseInt(context.pathParam("id")));
        // The default timeout would expire while the service is stopped between its turns.
        var options = new DeliveryOptions().setSendTimeout(TimeUnit.DAYS.toMillis(1));
        return vertx.eventBus().<JsonObject>request("users", post.author(), options).map(Message::body)
                .map(author -> post.toJson().put("author", author));
    }

    private JsonArray feed(RoutingContext context) {
        User user = users.get(Integer.parseInt(context.pathParam("id")));
        return new JsonArray(user.follows().stream().flatMap(followed -> users.get(followed).posts().stream())
                .sorted(Comparator.comparingInt(Post::likes).reversed().thenComparingInt(Post::id))
                .limit(Integer.parseInt(context.queryParams().get("limit"))).map(Post::toJson).toList());
    }

    private JsonObject tally(RoutingContext context) {
        Map<String, Long> millisByKind = context.body().asJsonArray().stream().map(JsonObject.class::cast)
                .collect(Collectors.groupingBy(event -> event.getString("kind"), TreeMap::new,
                        Collectors.summingLong(event -> event.getLong("millis"))));
        JsonObject totals = new JsonObject();
        millisByKind.forEach(totals::put);
        return totals;
    }

    private static Service requests(Inputs inputs) {
        Service service = new Service();
        for (int i = 0; i < REQUESTS; i++) {
            switch (i % 5) {
                case 0, 2 -> service.get("/posts/" + inputs.random.nextInt(POSTS));
                case 1, 3 -> service.get("/users/" + inputs.random.nextInt(USERS) + "/feed?limit=" + (5 + i % 10));
                default -> {
                    JsonArray events = new JsonArray();
                    for (int n = 5 + inputs.random.nextInt(20); n > 0; n--) {
                        events.add(new JsonObject().put("kind", inputs.word()).put("post", inputs.random.nextInt(POSTS))
                                .put("millis", inputs.random.nextInt(60_000)));
                    }
                    service.request("POST", "/events", events.encode());
                }
            }
        }
        return service;
    }

    public static void main(String[] args) throws Exception {
        // Without a configuration, Logback would print all of Netty's debugging messages.
        ((Logger) LoggerFactory.getLogger(Logger.ROOT_LOGGER_NAME)).setLevel(Level.WARN);
        // An event loop that is stopped between turns is not blocked.
        Vertx vertx = Vertx.vertx(new VertxOptions().setBlockedThreadCheckInterval(TimeUnit.DAYS.toMillis(1)));
        Inputs inputs = new Inputs();
        VertxFeed feed = new VertxFeed(vertx, inputs);
        HttpServer server = vertx.createHttpServer().requestHandler(feed.router()).listen(0, Service.HOST)
                .toCompletionStage().toCompletableFuture().get();
        requests(inputs).serve(args, server.actualPort(), CONNECTIONS);
    }
}
