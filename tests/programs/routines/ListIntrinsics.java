// Prints each intrinsic that the JVM knows, whether or not this processor has it, as a class, a name and a descriptor.
import java.lang.reflect.Method;
import java.util.List;

public class ListIntrinsics {
    public static void main(String[] args) throws ReflectiveOperationException {
        Class<?> type = Class.forName("jdk.vm.ci.hotspot.HotSpotJVMCIRuntime");
        Object store = type.getMethod("getConfigStore").invoke(type.getMethod("runtime").invoke(null));
        Method intrinsics = store.getClass().getMethod("getIntrinsics");
        for (Object each : (List<?>) intrinsics.invoke(store)) {
            String holder = (String) each.getClass().getField("declaringClass").get(each);
            Object name = each.getClass().getField("name").get(each);
            Object descriptor = each.getClass().getField("descriptor").get(each);
            System.out.println(holder.replace('/', '.') + " " + name + " " + descriptor);
        }
    }
}
