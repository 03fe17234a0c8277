import java.io.IOException;
import java.lang.reflect.Method;

/** Runs another program here so many times. Before each repeat it waits for the end of its input. */
public class Rounds {
    public static void main(String[] args) throws ReflectiveOperationException, IOException {
        Method main = Class.forName(args[0]).getMethod("main", String[].class);
        for (int round = 0; round < Integer.parseInt(args[1]); round++) {
            if (round > 0) {
                System.out.println("-- again");
                System.in.readAllBytes();
            }
            main.invoke(null, (Object) new String[0]);
        }
    }
}
