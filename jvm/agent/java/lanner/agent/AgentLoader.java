package lanner.agent;

import java.net.URL;
import java.util.Collections;
import java.util.Enumeration;

/** The agent's own class loader above C2. The application cannot reach it. */
final class AgentLoader extends ClassLoader {
    AgentLoader() {
        super("lanner", getPlatformClassLoader());
    }

    @Override
    protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
        if (!name.startsWith("lanner.agent.")) return super.loadClass(name, resolve);
        synchronized (getClassLoadingLock(name)) {
            Class<?> loaded = findLoadedClass(name);
            if (loaded != null) return loaded;
            byte[] bytes = jarEntry(name.replace('.', '/').concat(".class"));
            if (bytes == null) throw new ClassNotFoundException(name);
            return defineClass(name, bytes, 0, bytes.length);
        }
    }

    /** JVMCI asks this for services, and a real search would open the runtime's image. */
    @Override
    public Enumeration<URL> getResources(String name) {
        return Collections.emptyEnumeration();
    }

    /** Returns null if the agent's jar has no such entry. */
    private static native byte[] jarEntry(String name);
}
