import static org.junit.Assert.assertEquals;

import java.io.File;
import org.junit.Test;

/** Works until a file named {@code stop} appears. */
public final class SumTest {
    public SumTest() {}

    static int sum(byte[] data) {
        int sum = 0;
        for (byte each : data) sum += each * each;
        return sum;
    }

    @Test
    public void sums() {
        assertEquals("yes", System.getProperty("from.pom"));
        byte[] data = new byte[1 << 16];
        while (!new File("stop").exists()) assertEquals(0, sum(data));
    }
}
