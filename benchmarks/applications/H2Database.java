import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Random;

/** H2 runs a shop in memory: inserts, updates by key, joins and grouping, in a transaction that is rolled back. */
final class H2Database {
    private static final int CUSTOMERS = 1000, SALES = 3000;
    private static final String[] REPORTS = {
        "select c.city, count(*), sum(s.cents) from sale s join customer c on c.id = s.customer group by c.city order by 1",
        "select id, balance from customer where name like '%an%' order by balance desc, id limit 50",
        "select customer, max(cents) from sale where cents between 2000 and 7000 group by customer having count(*) > 1 order by 1",
    };

    private static void sell(Connection connection, int firstId, int count) throws SQLException {
        Random random = new Random(firstId);
        try (PreparedStatement insert = connection.prepareStatement("insert into sale values (?, ?, ?)");
                PreparedStatement charge = connection.prepareStatement("update customer set balance = balance + ? where id = ?")) {
            for (int id = firstId; id < firstId + count; id++) {
                int customer = random.nextInt(CUSTOMERS), cents = random.nextInt(10_000);
                execute(insert, id, customer, cents);
                execute(charge, cents, customer);
            }
        }
    }

    private static void execute(PreparedStatement statement, Object... values) throws SQLException {
        for (int i = 0; i < values.length; i++) statement.setObject(i + 1, values[i]);
        statement.executeUpdate();
    }

    private static long report(Statement statement, String query) throws SQLException {
        long sum = 0;
        try (ResultSet rows = statement.executeQuery(query)) {
            int columns = rows.getMetaData().getColumnCount();
            while (rows.next()) {
                for (int column = 1; column <= columns; column++) sum = sum * 31 + rows.getString(column).hashCode();
            }
        }
        return sum;
    }

    public static void main(String[] args) throws Exception {
        Inputs inputs = new Inputs();
        try (Connection connection = DriverManager.getConnection("jdbc:h2:mem:shop");
                Statement statement = connection.createStatement()) {
            statement.execute("create table customer(id int primary key, name varchar, city varchar, balance bigint)");
            statement.execute("create table sale(id int primary key, customer int references customer, cents int)");
            try (PreparedStatement insert = connection.prepareStatement("insert into customer values (?, ?, ?, 0)")) {
                for (int id = 0; id < CUSTOMERS; id++) execute(insert, id, inputs.words(2), inputs.word());
            }
            sell(connection, 0, SALES);
            connection.setAutoCommit(false);
            Harness.run(args, () -> {
                sell(connection, SALES, 500);
                long sum = statement.executeUpdate("delete from sale where mod(id, 40) = 0");
                for (String query : REPORTS) sum = sum * 31 + report(statement, query);
                connection.rollback();
                return sum;
            });
        }
    }
}
