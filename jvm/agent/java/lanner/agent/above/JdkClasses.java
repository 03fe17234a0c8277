package lanner.agent.above;

import lanner.agent.state.Starter;

/**
 * Initializes the JDK's classes that the agent, the module system and JVMCI will need, each while the heap has room.
 *
 * <p>A class whose initializer runs out of memory stays broken for the application too. Starting JVMCI takes long
 * enough for a heap to fill meanwhile, and one initializer does not. A test keeps the list complete.
 */
final class JdkClasses {
    /** The order is that of their first use, since some of the initializers depend on each other. */
    private static final String NAMES = """
            java.lang.invoke.MethodType java.lang.invoke.MethodTypeForm java.lang.invoke.DirectMethodHandle
            java.lang.invoke.LambdaMetafactory java.lang.invoke.LambdaForm$Kind java.lang.invoke.LambdaForm
            java.lang.invoke.LambdaForm$NamedFunction java.lang.invoke.InvokerBytecodeGenerator
            java.lang.invoke.InvokerBytecodeGenerator$8 java.lang.invoke.CallSite
            java.lang.invoke.BootstrapMethodInvoker java.lang.invoke.InnerClassLambdaMetafactory
            java.lang.invoke.InfoFromMemberName jdk.internal.classfile.impl.Util
            jdk.internal.classfile.impl.ClassFileImpl jdk.internal.classfile.impl.DirectClassBuilder
            jdk.internal.classfile.impl.AttributeHolder java.util.ImmutableCollections$Access
            jdk.internal.classfile.impl.DirectCodeBuilder jdk.internal.classfile.impl.BufWriterImpl
            jdk.internal.classfile.impl.AbstractAttributeMapper$CodeMapper
            jdk.internal.classfile.impl.DirectCodeBuilder$8 java.lang.classfile.Opcode
            jdk.internal.classfile.impl.StackMapGenerator jdk.internal.classfile.impl.RawBytecodeHelper
            jdk.internal.classfile.impl.ClassHierarchyImpl java.lang.classfile.ClassHierarchyResolver$1Factory
            jdk.internal.classfile.impl.ClassHierarchyImpl$CachedClassHierarchyResolver
            java.lang.invoke.MethodHandles$Lookup$ClassDefiner java.lang.invoke.DirectMethodHandle$Constructor
            java.lang.invoke.ConstantCallSite java.lang.invoke.MethodHandleImpl java.lang.invoke.BoundMethodHandle
            java.lang.invoke.Invokers java.util.stream.AbstractPipeline java.util.stream.StreamOpFlag
            java.util.stream.SliceOps java.util.stream.ReferencePipeline$StatefulOp java.util.stream.StreamShape
            java.util.stream.ReferencePipeline$StatelessOp java.util.stream.FindOps$FindSink$OfRef
            jdk.internal.module.SystemModuleFinders java.nio.file.FileSystems$DefaultFileSystemHolder
            java.nio.file.Files sun.nio.fs.NativeBuffers java.util.IdentityHashMap sun.nio.fs.NativeBuffer
            jdk.internal.module.SystemModules$all jdk.internal.module.Builder java.lang.module.ModuleDescriptor$Modifier
            java.lang.module.Resolver java.util.stream.Collectors java.lang.invoke.DirectMethodHandle$Interface
            jdk.internal.module.ModuleLoaderMap$Mapper jdk.internal.util.Architecture java.util.ServiceLoader
            java.util.ServiceLoader$ModuleServicesLookupIterator java.util.Spliterators$EmptySpliterator$OfRef
            java.util.ServiceLoader$LazyClassPathLookupIterator java.util.Collections$EmptyEnumeration
            java.util.regex.Pattern java.util.regex.Pattern$Qtype java.util.regex.Pattern$BitClass
            java.nio.charset.StandardCharsets jdk.internal.util.OperatingSystem
            java.util.concurrent.atomic.AtomicBoolean jdk.internal.vm.VMSupport java.lang.Long$LongCache
            java.lang.ClassValue java.lang.ClassValue$ClassValueMap java.lang.ClassValue$RemovalToken
            java.lang.ClassValue$Entry java.lang.Shutdown
            """;

    private JdkClasses() {}

    static void initialize() {
        for (String name : NAMES.replace('\n', ' ').split(" ")) {
            Starter.awaitRoom();
            try {
                Class.forName(name, true, null);
            } catch (ClassNotFoundException otherUpdateOfTheJdk) {
                // Then nothing needs it.
            }
        }
    }
}
