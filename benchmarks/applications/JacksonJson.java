import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Jackson writes orders as JSON, binds them back to records, and reads them as trees. */
final class JacksonJson {
    enum Status { OPEN, PAID, SHIPPED }

    record Line(String product, int quantity, double price) {}

    record Order(long id, String customer, Status status, boolean gift, List<Line> lines, Map<String, String> notes) {}

    public static void main(String[] args) throws Exception {
        Inputs inputs = new Inputs();
        List<Order> orders = new ArrayList<>();
        for (int i = 0; i < 1500; i++) {
            List<Line> lines = new ArrayList<>();
            for (int n = inputs.random.nextInt(8); n >= 0; n--) {
                lines.add(new Line(inputs.words(2), inputs.random.nextInt(20), inputs.random.nextInt(90_000) / 100.0));
            }
            Map<String, String> notes = new TreeMap<>();
            for (int n = i % 3; n > 0; n--) notes.put(inputs.word(), "\"" + inputs.words(6) + "\" \u20ac\n");
            orders.add(new Order(inputs.random.nextLong(), inputs.words(2), Status.values()[i % 3], i % 7 == 0, lines, notes));
        }
        ObjectMapper mapper = new ObjectMapper();
        Harness.run(args, () -> {
            long sum = 0;
            for (Order order : orders) {
                byte[] json = mapper.writeValueAsBytes(order);
                if (!mapper.readValue(json, Order.class).equals(order)) throw new AssertionError(order);
                JsonNode tree = mapper.readTree(json);
                for (JsonNode quantity : tree.findValues("quantity")) sum += quantity.asInt();
                sum = sum * 31 + Arrays.hashCode(json) + tree.toPrettyString().length();
            }
            return sum;
        });
    }
}
