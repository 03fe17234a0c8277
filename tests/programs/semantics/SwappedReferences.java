// Checks references that trade places in a loop while the collector moves them, and switches that pick constant objects.
public class SwappedReferences {
    static final class Cell {
        int value;
        Cell next;

        Cell(int value) { this.value = value; }
    }

    static final Cell A = new Cell(1), B = new Cell(2), C = new Cell(3), D = new Cell(5), E = new Cell(8);
    static Object garbage;

    static void churn() { garbage = new int[64]; }

    static int gcd(Cell u, Cell v) {
        while (u.value != v.value) {
            Cell larger = u.value > v.value ? u : v;
            if (larger == v) {
                v = u;
                u = larger;
            }
            u.value -= v.value;
            churn();
        }
        return u.value;
    }

    static int append(int count) {
        Cell first = null, last = null;
        for (int i = 0; i < count; i++) {
            Cell cell = new Cell(i);
            if (first == null) first = cell;
            else last.next = cell;
            last = cell;
            churn();
        }
        int sum = 0;
        for (Cell cell = first; cell != null; cell = cell.next) sum = sum * 31 + cell.value;
        return first == last ? -sum : sum;
    }

    static Cell pick(int key) {
        return switch (key) {
            case 0 -> A;
            case 1 -> B;
            case 2 -> C;
            case 3 -> D;
            case 4 -> E;
            default -> null;
        };
    }

    static int pickInLoop(int count) {
        int sum = 0;
        for (int i = 0; i < count; i++) {
            Cell cell = pick(i % 6);
            sum = sum * 3 + (cell == null ? 0 : cell.value);
        }
        return sum;
    }

    public static void main(String[] args) {
        for (int round = 0; round < 3; round++) {
            long swaps = 0, lists = 0, picks = 0;
            for (int i = 1; i < 8000; i++) {
                swaps = swaps * 31 + gcd(new Cell(i % 23 + 1), new Cell(i % 17 + 1));
                lists = lists * 31 + append(i % (5 + round));
                picks = picks * 31 + pickInLoop(i % 13);
            }
            System.out.println(round + " swaps " + swaps);
            System.out.println(round + " lists " + lists);
            System.out.println(round + " picks " + picks);
        }
    }
}
