import java.nio.file.Path;
import jdk.jfr.Event;
import jdk.jfr.FlightRecorder;
import jdk.jfr.Name;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordingFile;

/** Has an event of its own. It works for a step with no recording, and for a step with one that stays in memory. */
public final class Orders {
    @Name("Order")
    private static final class Order extends Event {}

    private Orders() {}

    public static void main(String[] arguments) throws Exception {
        System.out.println("ready");
        Work.untilNextStep();
        System.out.println("enabled " + new Order().isEnabled() + ", recorder " + FlightRecorder.isInitialized());

        int written = 0;
        Path file = Path.of(arguments[0]);
        try (Recording recording = new Recording()) {
            recording.setToDisk(false);
            recording.enable(Order.class);
            recording.start();
            System.out.println("recording");
            do {
                for (int i = 0; i < 10_000; i++) Work.once();
                new Order().commit();
                written++;
            } while (!Work.isStepDue());
            recording.dump(file);
        }
        System.out.println("lost " + (written - RecordingFile.readAllEvents(file).size()));
    }
}
