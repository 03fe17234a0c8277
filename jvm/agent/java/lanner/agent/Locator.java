package lanner.agent;

import jdk.vm.ci.services.JVMCIServiceLocator;
import lanner.agent.connection.JvmciCompiler;

/** In place of C2, JVMCI finds Lanner through this service. Constructing it opens the rest of JVMCI. */
public final class Locator extends JVMCIServiceLocator {
    public Locator() {}

    @Override
    protected <S> S getProvider(Class<S> service) {
        return JvmciCompiler.provide(service);
    }
}
