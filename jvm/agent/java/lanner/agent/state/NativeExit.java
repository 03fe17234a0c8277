package lanner.agent.state;

import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import jdk.internal.access.SharedSecrets;

/** Ends the process through the C library. Nothing in Java can change the status of a halt that has begun. */
final class NativeExit {
    private NativeExit() {}

    @SuppressWarnings("restricted")
    static void exit(int status) throws Throwable {
        // Otherwise the JDK would print a warning, or refuse the call.
        SharedSecrets.getJavaLangAccess().addEnableNativeAccessToAllUnnamed();
        Linker linker = Linker.nativeLinker();
        MemorySegment function = linker.defaultLookup().findOrThrow("_exit");
        linker.downcallHandle(function, FunctionDescriptor.ofVoid(ValueLayout.JAVA_INT)).invokeExact(status);
    }
}
