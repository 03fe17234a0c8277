/** A system class loader that takes no agent's jar. */
public final class SystemLoader extends ClassLoader {
    public SystemLoader(ClassLoader parent) {
        super(parent);
    }
}
