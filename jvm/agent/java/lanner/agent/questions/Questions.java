package lanner.agent.questions;

import java.lang.invoke.MethodHandle;
import jdk.vm.ci.hotspot.HotSpotResolvedObjectType;
import jdk.vm.ci.meta.Assumptions;
import jdk.vm.ci.meta.Assumptions.AssumptionResult;
import jdk.vm.ci.meta.JavaConstant;
import jdk.vm.ci.meta.JavaType;
import jdk.vm.ci.meta.ResolvedJavaField;
import jdk.vm.ci.meta.ResolvedJavaMethod;
import jdk.vm.ci.meta.ResolvedJavaType;
import lanner.agent.state.CaughtExceptions;
import lanner.agent.vm.LoadedClasses;
import lanner.agent.vm.Vm;
import lanner.agent.wire.Wire;

/** Answers one of the compiler's questions, and collects the assumptions that the answer rests on. */
public final class Questions {
    private static final Wire.Answer UNKNOWN = new Wire.Answer.Unknown();
    private static final Wire.Reply NO_REPLY = new Wire.Reply(UNKNOWN, new Wire.Assumption[0],
            new Wire.Symbols(new Wire.Class[0], new Wire.Method[0], new Wire.Object[0]));

    private final SymbolTable symbols;
    private final Assumptions assumptions = new Assumptions();

    private Questions(SymbolTable symbols) {
        this.symbols = symbols;
    }

    public static Wire.Reply reply(Wire.Question question, SymbolTable symbols) {
        Wire.Answer answer;
        Wire.Assumption[] assumptions;
        Wire.Symbols defined;
        try {
            Questions questions = new Questions(symbols);
            answer = questions.answer(question);
            assumptions = Dependencies.toWire(questions.assumptions, symbols);
            // This comes last, since the compiler must hear of whatever this defines.
            defined = symbols.defineNew();
        } catch (Throwable error) {
            symbols.forgetNew();
            if (error instanceof SymbolTable.Gone) CaughtExceptions.noteExpected("answering a question", error);
            else CaughtExceptions.note("answering a question", error);
            return NO_REPLY;
        }
        return new Wire.Reply(answer, assumptions, defined);
    }

    public static Wire.FromAgent replyAll(Wire.FromCompiler.AskAll batch, SymbolTable symbols) {
        if (batch.afresh()) symbols.loaded.markStale();
        Wire.Reply[] replies = new Wire.Reply[batch.questions().length];
        for (int i = 0; i < replies.length; i++) replies[i] = reply(batch.questions()[i], symbols);
        return new Wire.FromAgent.Replies(replies);
    }

    private Wire.Answer answer(Wire.Question question) {
        if (question instanceof Wire.Question.Body bodyOf) {
            Wire.Body body = Bodies.of(symbols.method(bodyOf.value()), symbols);
            return body == null ? UNKNOWN : new Wire.Answer.Body(body);
        }
        if (question instanceof Wire.Question.IsSubtype test) {
            return new Wire.Answer.Flag(symbols.type(test.of()).isAssignableFrom(symbols.type(test.type())));
        }
        if (question instanceof Wire.Question.Select select) return select(select);
        if (question instanceof Wire.Question.UniqueMethod unique) return uniqueMethod(unique);
        if (question instanceof Wire.Question.UniqueSubtype subtypeOf) {
            ResolvedJavaType subtype = assume(symbols.type(subtypeOf.value()).findLeafConcreteSubtype());
            return subtype == null ? UNKNOWN : new Wire.Answer.Class(symbols.classId(subtype));
        }
        if (question instanceof Wire.Question.HasNoFinalizableSubclass test) {
            ResolvedJavaType type = symbols.type(test.value());
            return type.isInstanceClass() ? new Wire.Answer.Flag(!assume(type.hasFinalizableSubclass())) : UNKNOWN;
        }
        if (question instanceof Wire.Question.FindField find) return findField(find);
        if (question instanceof Wire.Question.NthField nth) {
            ResolvedJavaField[] fields = symbols.type(nth.type()).getInstanceFields(true);
            if (nth.index() >= fields.length) return new Wire.Answer.Flag(false);
            return new Wire.Answer.Field(Definitions.field(fields[nth.index()], symbols));
        }
        if (question instanceof Wire.Question.ReadField read) return readField(read);
        if (question instanceof Wire.Question.ReadElement read) {
            // This checks that it is an array, and the bounds.
            return constant(Vm.CONSTANTS.readArrayElement(Vm.wrap(symbols.object(read.array())), read.index()));
        }
        if (question instanceof Wire.Question.ArrayLength lengthOf) {
            Integer length = Vm.CONSTANTS.readArrayLength(Vm.wrap(symbols.object(lengthOf.value())));
            return length == null ? UNKNOWN : new Wire.Answer.Constant(new Wire.Constant.Int(length));
        }
        if (question instanceof Wire.Question.HoldsLiteral field) {
            return new Wire.Answer.Flag(StaticInitializer.setsLiteral(symbols.type(field.holder()), field.offset()));
        }
        if (question instanceof Wire.Question.HoldsUnsafeOffset field) {
            ResolvedJavaType holder = symbols.type(field.holder());
            return new Wire.Answer.Flag(StaticInitializer.setsUnsafeOffset(holder, field.offset()));
        }
        if (question instanceof Wire.Question.CallSiteTarget callSite) {
            return constant(Vm.wrap(symbols.object(callSite.value())).getCallSiteTarget(assumptions));
        }
        if (question instanceof Wire.Question.HandleTarget handle) return handleTarget(symbols.object(handle.value()));
        if (question instanceof Wire.Question.MemberTarget member) return memberTarget(symbols.object(member.value()));
        if (question instanceof Wire.Question.Mirror mirrorOf) {
            return new Wire.Answer.Constant(Constants.reference(Vm.mirror(symbols.type(mirrorOf.value())), symbols));
        }
        if (question instanceof Wire.Question.ArrayOf arrayOf) {
            return new Wire.Answer.Class(symbols.classId(symbols.type(arrayOf.value()).getArrayClass()));
        }
        if (question instanceof Wire.Question.PreallocatedException named) {
            Object exception = PreallocatedExceptions.named(named.value());
            return exception == null ? UNKNOWN : new Wire.Answer.Constant(Constants.reference(exception, symbols));
        }
        if (question instanceof Wire.Question.ClassesByHeader headers) return classesByHeader(headers.value());
        if (question instanceof Wire.Question.JdkClass named) {
            String path = named.value().replace('.', '/');
            String descriptor = path.startsWith("[") ? path : new StringBuilder("L").append(path).append(';').toString();
            JavaType type = Vm.RUNTIME.lookupType(descriptor, Vm.type(Object.class), false);
            return type instanceof ResolvedJavaType loaded ? new Wire.Answer.Class(symbols.classId(loaded)) : UNKNOWN;
        }
        Wire.Answer answer = Validation.answer(question, symbols);
        return answer == null ? UNKNOWN : answer;
    }

    private Wire.Answer classesByHeader(int[] headers) {
        Class<?>[] classes = LoadedClasses.byHeader(headers);
        Integer[] ids = new Integer[classes.length];
        for (int i = 0; i < ids.length; i++) {
            if (classes[i] != null) ids[i] = symbols.classId(Vm.type(classes[i]));
        }
        return new Wire.Answer.Classes(ids);
    }

    private Wire.Answer select(Wire.Question.Select question) {
        ResolvedJavaMethod method = symbols.method(question.method());
        ResolvedJavaType receiver = symbols.type(question.receiver());
        ResolvedJavaType caller = symbols.type(question.caller());
        if (!receiver.isLinked() || !method.getDeclaringClass().isAssignableFrom(receiver)) return UNKNOWN;
        return caller.isArray() ? UNKNOWN : method(receiver.resolveConcreteMethod(method, caller));
    }

    private Wire.Answer uniqueMethod(Wire.Question.UniqueMethod question) {
        ResolvedJavaMethod method = symbols.method(question.method());
        // An unlinked class has no dispatch table to search.
        if (!method.getDeclaringClass().isLinked()) return UNKNOWN;
        ResolvedJavaType receiver = symbols.type(question.receiver());
        AssumptionResult<ResolvedJavaMethod> unique = receiver.findUniqueConcreteMethod(method);
        return unique == null || unique.getResult().isAbstract() ? UNKNOWN : method(assume(unique));
    }

    private Wire.Answer findField(Wire.Question.FindField question) {
        ResolvedJavaField[] fields = symbols.type(question.type()).getInstanceFields(true);
        // The search runs backwards, since a subclass's field hides an inherited one.
        for (int i = fields.length - 1; i >= 0; i--) {
            if (fields[i].getName().equals(question.name())) {
                return new Wire.Answer.Field(Definitions.field(fields[i], symbols));
            }
        }
        return UNKNOWN;
    }

    /** Dead code can ask for a field of an object that does not have it. */
    private Wire.Answer readField(Wire.Question.ReadField question) {
        Object object = symbols.object(question.object());
        HotSpotResolvedObjectType holder = symbols.type(question.holder());
        Class<?> mirror = Vm.mirror(holder);
        if (!(object == mirror ? holder.isInitialized() : mirror.isInstance(object))) return UNKNOWN;
        return new Wire.Answer.Constant(Constants.read(object, question.offset(), question.kind(), symbols));
    }

    private Wire.Answer handleTarget(Object handle) {
        if (!(handle instanceof MethodHandle)) return UNKNOWN;
        try {
            return method(Vm.CONSTANTS.getMethodHandleAccess().resolveInvokeBasicTarget(Vm.wrap(handle), false));
        } catch (IllegalArgumentException formHasNoEntryYet) {
            CaughtExceptions.noteExpected("finding a method handle's target", formHasNoEntryYet);
            return UNKNOWN;
        }
    }

    private Wire.Answer memberTarget(Object member) {
        // Only the JDK can define a class in this package.
        if (!member.getClass().getName().equals("java.lang.invoke.MemberName")) return UNKNOWN;
        return method(Vm.CONSTANTS.getMethodHandleAccess().resolveLinkToTarget(Vm.wrap(member)));
    }

    private <T> T assume(AssumptionResult<T> result) {
        if (result == null) return null;
        result.recordTo(assumptions);
        return result.getResult();
    }

    private Wire.Answer method(ResolvedJavaMethod method) {
        return method == null ? UNKNOWN : new Wire.Answer.Method(symbols.methodId(method));
    }

    private Wire.Answer constant(JavaConstant constant) {
        return constant == null ? UNKNOWN : new Wire.Answer.Constant(Constants.of(constant, symbols));
    }
}
