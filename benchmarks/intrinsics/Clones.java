import java.util.Arrays;

/** Object.clone of objects and arrays. */
final class Clones {
    private static final class Point implements Cloneable {
        final long x, y;
        final String label;

        Point(int i) {
            x = i;
            y = 3L * i;
            label = "p" + i;
        }

        @Override
        public Point clone() throws CloneNotSupportedException {
            return (Point) super.clone();
        }
    }

    public static void main(String[] args) throws Exception {
        Inputs inputs = new Inputs();
        byte[][] bytes = inputs.buffers();
        int[][] ints = inputs.intArrays();
        String[][] words = Arrays.stream(Inputs.LENGTHS).mapToObj(n -> inputs.words(n).split(" ")).toArray(String[][]::new);
        Point[] points = new Point[128], copies = new Point[128];
        Arrays.setAll(points, Point::new);
        Object[] kept = new Object[1];
        Harness harness = new Harness(200);
        harness.part("objects", () -> {
            long sum = 0;
            for (int i = 0; i < points.length; i++) {
                copies[i] = points[i].clone();
                sum += copies[i].x + copies[i].y + copies[i].label.length();
            }
            return sum;
        });
        harness.part("temporaries", () -> {
            long sum = 0;
            for (Point point : points) sum += point.clone().y;
            return sum;
        });
        harness.part("bytes", () -> {
            long sum = 0;
            for (byte[] array : bytes) {
                byte[] copy = array.clone();
                kept[0] = copy;
                sum += copy[copy.length / 2];
            }
            return sum;
        });
        harness.part("ints", () -> {
            long sum = 0;
            for (int[] array : ints) {
                int[] copy = array.clone();
                kept[0] = copy;
                sum += copy[copy.length / 2];
            }
            return sum;
        });
        harness.part("references", () -> {
            long sum = 0;
            for (String[] array : words) {
                String[] copy = array.clone();
                kept[0] = copy;
                sum += copy[copy.length / 2].length();
            }
            return sum;
        });
        harness.run(args);
    }
}
