import jakarta.servlet.Filter;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.math.BigDecimal;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.SpringBootConfiguration;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PutMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

/** A shop on Spring Boot: Tomcat, Spring MVC, Jackson, transactions, and JDBC through HikariCP to an embedded H2. */
@SpringBootConfiguration(proxyBeanMethods = false)
@EnableAutoConfiguration
@Import(SpringShop.Shop.class)
final class SpringShop {
    private static final int PRODUCTS = 1000, CATEGORIES = 40, CUSTOMERS = 100, ORDERS = 600, REQUESTS = 300;
    /** Each keeps a thread busy. On two cores, more would leave the compilers too little time to finish in the warm-up. */
    private static final int CONNECTIONS = 2;

    public record Product(int id, String name, int category, BigDecimal price, String description) {}

    public record Item(int product, int quantity) {}

    public record Basket(int customer, LocalDate placed, List<Item> items) {}

    public record Line(int product, String name, int quantity, BigDecimal price) {}

    public record Order(int id, List<Line> lines, BigDecimal total) {}

    public record Spending(LocalDate placed, long items, BigDecimal total) {}

    @RestController
    public static class Shop {
        private final JdbcClient database;

        Shop(JdbcClient database) {
            this.database = database;
        }

        @GetMapping("/products/{id}")
        public Product product(@PathVariable("id") int id) {
            return database.sql("select * from product where id = ?").param(id).query(Product.class).single();
        }

        @GetMapping("/products")
        public List<Product> search(@RequestParam("category") int category, @RequestParam("limit") int limit) {
            return database.sql("select * from product where category = :category order by price, id limit :limit")
                    .param("category", category).param("limit", limit).query(Product.class).list();
        }

        @GetMapping("/orders/{id}")
        public Order order(@PathVariable("id") int id) {
            List<Line> lines = database.sql("""
                    select l.product, p.name, l.quantity, p.price from line l join product p on p.id = l.product
                    where l.purchase = ? order by l.place""").param(id).query(Line.class).list();
            BigDecimal total = lines.stream().map(line -> line.price().multiply(BigDecimal.valueOf(line.quantity())))
                    .reduce(BigDecimal.ZERO, BigDecimal::add);
            return new Order(id, lines, total);
        }

        @PutMapping("/orders/{id}")
        @Transactional
        public Order save(@PathVariable("id") int id, @RequestBody Basket basket) {
            database.sql("merge into purchase key(id) values (?, ?, ?)").params(id, basket.customer(), basket.placed()).update();
            database.sql("delete from line where purchase = ?").param(id).update();
            int place = 0;
            for (Item item : basket.items()) {
                database.sql("insert into line values (?, ?, ?, ?)").params(id, place++, item.product(), item.quantity()).update();
            }
            return order(id);
        }

        @GetMapping("/customers/{id}/spending")
        public List<Spending> spending(@PathVariable("id") int id) {
            return database.sql("""
                    select o.placed, sum(l.quantity) items, sum(l.quantity * p.price) total
                    from purchase o join line l on l.purchase = o.id join product p on p.id = l.product
                    where o.customer = ? group by o.placed order by o.placed""").param(id).query(Spending.class).list();
        }
    }

    @Bean
    Filter requestId() {
        return (request, response, chain) -> {
            ((HttpServletResponse) response).setHeader(Service.REQUEST_ID, ((HttpServletRequest) request).getHeader(Service.REQUEST_ID));
            chain.doFilter(request, response);
        };
    }

    private static Basket basket(Inputs inputs, int customer) {
        List<Item> items = new ArrayList<>();
        for (int n = inputs.random.nextInt(4); n >= 0; n--) {
            items.add(new Item(inputs.random.nextInt(PRODUCTS), 1 + inputs.random.nextInt(5)));
        }
        return new Basket(customer, LocalDate.of(2025, 1, 1).plusDays(inputs.random.nextInt(30)), items);
    }

    private static String json(Basket basket) {
        StringJoiner items = new StringJoiner(", ");
        for (Item item : basket.items()) items.add("{\"product\": " + item.product() + ", \"quantity\": " + item.quantity() + "}");
        return "{\"customer\": " + basket.customer() + ", \"placed\": \"" + basket.placed() + "\", \"items\": [" + items + "]}";
    }

    private static void stock(JdbcClient database, Shop shop, Inputs inputs) {
        database.sql("""
                create table product(id int primary key, name varchar, category int, price decimal(8, 2), description varchar);
                create table purchase(id int primary key, customer int, placed date);
                create table line(purchase int, place int, product int, quantity int, primary key(purchase, place));
                create index on product(category);
                create index on purchase(customer)""").update();
        for (int id = 0; id < PRODUCTS; id++) {
            BigDecimal price = BigDecimal.valueOf(inputs.random.nextInt(20_000), 2);
            database.sql("insert into product values (?, ?, ?, ?, ?)")
                    .params(id, inputs.words(2), id % CATEGORIES, price, inputs.words(12)).update();
        }
        for (int id = 0; id < ORDERS; id++) shop.save(id, basket(inputs, id % CUSTOMERS));
    }

    /** One request in five writes. It writes an order and a customer that no other request reads. */
    private static Service requests(Shop shop, Inputs inputs) {
        Service service = new Service();
        for (int i = 0; i < REQUESTS; i++) {
            switch (i % 10) {
                case 0, 3, 7 -> service.get("/products/" + inputs.random.nextInt(PRODUCTS));
                case 1, 5 -> service.get("/products?category=" + inputs.random.nextInt(CATEGORIES) + "&limit=10");
                case 2, 8 -> service.get("/orders/" + inputs.random.nextInt(ORDERS));
                case 6 -> service.get("/customers/" + inputs.random.nextInt(CUSTOMERS) + "/spending");
                default -> {
                    Basket basket = basket(inputs, CUSTOMERS + i);
                    shop.save(ORDERS + i, basket);
                    service.request("PUT", "/orders/" + (ORDERS + i), json(basket));
                }
            }
        }
        return service;
    }

    /** The service is stopped for minutes between its turns, and must take that for neither a timeout nor idleness. */
    private static void ignorePauses() {
        String dayInMillis = "86400000";
        Map.of("server.tomcat.connection-timeout", dayInMillis,
                "server.tomcat.keep-alive-timeout", dayInMillis,
                "spring.datasource.url", "jdbc:h2:mem:shop;DB_CLOSE_ON_EXIT=FALSE;LOCK_TIMEOUT=" + dayInMillis,
                "spring.datasource.hikari.connection-timeout", dayInMillis,
                "spring.datasource.hikari.keepalive-time", "0",
                "spring.datasource.hikari.max-lifetime", "0",
                "com.zaxxer.hikari.aliveBypassWindowMs", dayInMillis,
                "com.zaxxer.hikari.housekeeping.periodMs", dayInMillis).forEach(System::setProperty);
    }

    public static void main(String[] args) throws Exception {
        ignorePauses();
        ConfigurableApplicationContext context = SpringApplication.run(SpringShop.class,
                "--server.address=" + Service.HOST, "--server.port=0", "--server.shutdown=immediate",
                "--server.tomcat.max-keep-alive-requests=-1", "--spring.main.banner-mode=off", "--logging.level.root=warn");
        Inputs inputs = new Inputs();
        Shop shop = context.getBean(Shop.class);
        stock(context.getBean(JdbcClient.class), shop, inputs);
        int port = context.getEnvironment().getRequiredProperty("local.server.port", Integer.class);
        requests(shop, inputs).serve(args, port, CONNECTIONS);
    }
}
