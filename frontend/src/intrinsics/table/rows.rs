//! The table of intrinsics.
//!
//! A method is written as its name, which stands for every overload, or as its name and descriptor. It needs the
//! descriptor where its overloads differ in their expansion, or HotSpot lists only some of them.

use lanner_ir::{Atomic, Barrier, Binary, Fence, Order, Primitive, Routine, Type, Unary};
use lanner_metadata::Kind;

use super::Fallback::{Fast, Slow};
use super::{Row, Table};
use crate::intrinsics::{
    Accessor, ArrayOp, BigIntegerOp, ChecksumOp, CryptoOp, FloatOp, IntegerOp, Intrinsic, Linker, MathOp, ObjectOp,
    Search, SortOp, StringOp, UnsafeOp, VectorApiOp,
};

const UNSAFE: &str = "jdk.internal.misc.Unsafe";

pub fn all() -> Vec<Row> {
    let mut table = Table { rows: Vec::new() };
    math(&mut table);
    numbers(&mut table);
    objects(&mut table);
    arrays(&mut table);
    strings(&mut table);
    unsafe_methods(&mut table);
    checksums(&mut table);
    crypto(&mut table);
    vectors(&mut table);
    without_expansion(&mut table);
    ordinary_methods(&mut table);
    table.rows
}

fn math(table: &mut Table) {
    use Intrinsic::{Math, StrictMath};
    let exact = |operation, overflows| Math(MathOp::Exact { operation, overflows });
    table
        .class("java.lang.Math", Fast)
        .add("abs", Math(MathOp::Unary(Unary::Abs)))
        .add("sqrt", Math(MathOp::Unary(Unary::Sqrt)))
        .add("floor", Math(MathOp::ToIntegral(Unary::Floor)))
        .add("ceil", Math(MathOp::ToIntegral(Unary::Ceil)))
        .add("rint", Math(MathOp::ToIntegral(Unary::Rint)))
        .add("round(F)I", Math(MathOp::Round(Type::Int)))
        .add("round(D)J", Math(MathOp::Round(Type::Long)))
        .add("min", Math(MathOp::Binary(Binary::Min)))
        .add("max", Math(MathOp::Binary(Binary::Max)))
        .add("copySign", Math(MathOp::Binary(Binary::CopySign)))
        .add("multiplyHigh", Math(MathOp::Binary(Binary::MulHigh)))
        .add("unsignedMultiplyHigh", Math(MathOp::Binary(Binary::UnsignedMulHigh)))
        .add("fma(FFF)F", Math(MathOp::FusedMultiplyAdd(Primitive::Fma32)))
        .add("fma(DDD)D", Math(MathOp::FusedMultiplyAdd(Primitive::Fma64)))
        .add("addExact(II)I", exact(Binary::Add, Primitive::AddOverflows))
        .add("addExact(JJ)J", exact(Binary::Add, Primitive::LongAddOverflows))
        .add("subtractExact(II)I", exact(Binary::Sub, Primitive::SubOverflows))
        .add("subtractExact(JJ)J", exact(Binary::Sub, Primitive::LongSubOverflows))
        .add("multiplyExact(II)I", exact(Binary::Mul, Primitive::MulOverflows))
        .add("multiplyExact(JJ)J", exact(Binary::Mul, Primitive::LongMulOverflows))
        .add("sin", Math(MathOp::Routine(Primitive::Sin)))
        .add("cos", Math(MathOp::Routine(Primitive::Cos)))
        .add("tan", Math(MathOp::Routine(Primitive::Tan)))
        .add("tanh", Math(MathOp::Routine(Primitive::Tanh)))
        .add("cbrt", Math(MathOp::Routine(Primitive::Cbrt)))
        .add("exp", Math(MathOp::Routine(Primitive::Exp)))
        .add("log", Math(MathOp::Routine(Primitive::Log)))
        .add("log10", Math(MathOp::Routine(Primitive::Log10)))
        .add("pow", Math(MathOp::Routine(Primitive::Pow)));
    let mut strict = table.class("java.lang.StrictMath", Slow);
    strict.add("sqrt", StrictMath(MathOp::Unary(Unary::Sqrt)));
    for descriptor in ["(II)I", "(FF)F", "(DD)D"] {
        strict.add(&format!("min{descriptor}"), StrictMath(MathOp::Binary(Binary::Min)));
        strict.add(&format!("max{descriptor}"), StrictMath(MathOp::Binary(Binary::Max)));
    }
}

fn numbers(table: &mut Table) {
    use Intrinsic::{BigInteger, Float, Integer};
    for (class, compress, expand) in [
        ("java.lang.Integer", Primitive::Compress32, Primitive::Expand32),
        ("java.lang.Long", Primitive::Compress64, Primitive::Expand64),
    ] {
        table
            .class(class, Fast)
            .add("bitCount", Integer(IntegerOp::Count(Unary::BitCount)))
            .add("numberOfLeadingZeros", Integer(IntegerOp::Count(Unary::LeadingZeros)))
            .add("numberOfTrailingZeros", Integer(IntegerOp::Count(Unary::TrailingZeros)))
            .add("reverse", Integer(IntegerOp::Reverse(Unary::ReverseBits)))
            .add("reverseBytes", Integer(IntegerOp::Reverse(Unary::ReverseBytes)))
            .add("divideUnsigned", Integer(IntegerOp::Divide(Binary::UnsignedDiv)))
            .add("remainderUnsigned", Integer(IntegerOp::Divide(Binary::UnsignedRem)))
            .add("compareUnsigned", Integer(IntegerOp::CompareUnsigned))
            .add("compress", Integer(IntegerOp::Gather(compress)))
            .add("expand", Integer(IntegerOp::Gather(expand)));
    }
    table
        .class("java.lang.Float", Fast)
        .add("floatToRawIntBits", Float(FloatOp::Bitcast(Type::Int)))
        .add("intBitsToFloat", Float(FloatOp::Bitcast(Type::Float)))
        .add("floatToIntBits", Float(FloatOp::FloatToIntBits))
        .add("float16ToFloat", Float(FloatOp::ConvertHalf(Primitive::FromHalf)))
        .add("floatToFloat16", Float(FloatOp::ConvertHalf(Primitive::ToHalf)));
    table
        .class("java.lang.Double", Fast)
        .add("doubleToRawLongBits", Float(FloatOp::Bitcast(Type::Long)))
        .add("longBitsToDouble", Float(FloatOp::Bitcast(Type::Double)))
        .add("doubleToLongBits", Float(FloatOp::DoubleToLongBits));
    table
        .class("java.math.BigInteger", Slow)
        .add("implMultiplyToLen", BigInteger(BigIntegerOp::Multiply))
        .add("implSquareToLen", BigInteger(BigIntegerOp::Square))
        .add("implMulAdd", BigInteger(BigIntegerOp::MultiplyAdd))
        .add("implMontgomeryMultiply", BigInteger(BigIntegerOp::MontgomeryMultiply))
        .add("implMontgomerySquare", BigInteger(BigIntegerOp::MontgomerySquare));
}

fn objects(table: &mut Table) {
    use Intrinsic::{Object, Service};
    table
        .class("java.lang.Object", Slow)
        .add("getClass", Object(ObjectOp::GetClass))
        .add("hashCode", Object(ObjectOp::IdentityHashCode))
        .add("clone", Object(ObjectOp::Clone));
    table
        .class("java.lang.Class", Slow)
        .add("isInstance", Object(ObjectOp::IsInstance))
        .add("isAssignableFrom", Object(ObjectOp::IsAssignableFrom))
        .add("isHidden", Object(ObjectOp::IsHidden))
        .add("getSuperclass", Object(ObjectOp::GetSuperclass))
        .add("cast", Object(ObjectOp::Cast));
    for (class, strength) in
        [("java.lang.ref.Reference", Barrier::Weak), ("java.lang.ref.PhantomReference", Barrier::Phantom)]
    {
        table
            .class(class, Slow)
            .add("refersTo0", Object(ObjectOp::RefersTo(strength)))
            .add("clear0", Object(ObjectOp::ClearReferent(strength)));
    }
    table.class("jdk.internal.reflect.Reflection", Slow).add("getCallerClass", Object(ObjectOp::GetCallerClass));
    table
        .class("java.lang.invoke.MethodHandleImpl", Fast)
        .add("profileBoolean", Object(ObjectOp::ProfileBoolean))
        .add("isCompileConstant", Object(ObjectOp::IsCompileConstant));
    table
        .class("java.lang.System", Slow)
        .add("identityHashCode", Object(ObjectOp::IdentityHashCode))
        .add("nanoTime", Service(Primitive::NanoTime))
        .add("currentTimeMillis", Service(Primitive::CurrentTimeMillis));
    table
        .class("java.lang.Thread", Fast)
        .add("currentThread", Service(Primitive::CurrentThread))
        .add("currentCarrierThread", Service(Primitive::CurrentCarrierThread))
        .add("scopedValueCache", Service(Primitive::ScopedValueCache))
        .add("onSpinWait", Service(Primitive::SpinWait));
}

fn arrays(table: &mut Table) {
    use Intrinsic::{Array, Sort, String};
    table.class("java.lang.System", Slow).add("arraycopy", Array(ArrayOp::Copy));
    table
        .class("java.lang.reflect.Array", Slow)
        .add("newArray", Array(ArrayOp::NewArray))
        .add("getLength", Array(ArrayOp::GetLength));
    table
        .class("java.util.Arrays", Slow)
        .add("copyOf([Ljava/lang/Object;ILjava/lang/Class;)[Ljava/lang/Object;", Array(ArrayOp::CopyOf))
        .add("copyOfRange([Ljava/lang/Object;IILjava/lang/Class;)[Ljava/lang/Object;", Array(ArrayOp::CopyOfRange))
        .add("equals([B[B)Z", String(StringOp::Equals { elements: Kind::Byte, accepts_null: true }))
        .add("equals([C[C)Z", String(StringOp::Equals { elements: Kind::Char, accepts_null: true }));
    table
        .class("jdk.internal.util.ArraysSupport", Slow)
        .add("vectorizedHashCode", String(StringOp::HashCode))
        .add("vectorizedMismatch", String(StringOp::Mismatch));
    table.class("jdk.internal.util.Preconditions", Slow).add("checkIndex", Array(ArrayOp::CheckIndex));
    table
        .class("java.util.DualPivotQuicksort", Slow)
        .add(
            "sort(Ljava/lang/Class;Ljava/lang/Object;JIILjava/util/DualPivotQuicksort$SortOperation;)V",
            Sort(SortOp::Sort),
        )
        .add("partition", Sort(SortOp::Partition));
}

fn strings(table: &mut Table) {
    use Intrinsic::String;
    const MAX_ASCII: i32 = 0x7f;
    const MAX_LATIN1: i32 = 0xff;
    let narrow = |source, max_char| String(StringOp::Narrow { source, max_char });
    table
        .class("java.lang.StringLatin1", Fast)
        .add("equals", String(StringOp::Equals { elements: Kind::Byte, accepts_null: false }))
        .add("compareTo([B[B)I", String(StringOp::CompareTo { left: Kind::Byte, right: Kind::Byte }))
        .add("compareToUTF16([B[B)I", String(StringOp::CompareTo { left: Kind::Byte, right: Kind::Char }))
        .add("indexOf([B[B)I", String(StringOp::IndexOf(Search::Latin1)))
        .add("indexOf([BI[BII)I", String(StringOp::IndexOfInRange(Search::Latin1)))
        .add("indexOfChar", String(StringOp::IndexOfChar(Kind::Byte)))
        .add("inflate([BI[BII)V", String(StringOp::Inflate { destination: Kind::Byte }))
        .add("inflate([BI[CII)V", String(StringOp::Inflate { destination: Kind::Char }));
    table
        .class("java.lang.StringUTF16", Fast)
        .add("compareTo([B[B)I", String(StringOp::CompareTo { left: Kind::Char, right: Kind::Char }))
        .add("compareToLatin1([B[B)I", String(StringOp::CompareUtf16ToLatin1))
        .add("indexOf([B[B)I", String(StringOp::IndexOf(Search::Utf16)))
        .add("indexOf([BI[BII)I", String(StringOp::IndexOfInRange(Search::Utf16)))
        .add("indexOfLatin1([B[B)I", String(StringOp::IndexOf(Search::Latin1InUtf16)))
        .add("indexOfLatin1([BI[BII)I", String(StringOp::IndexOfInRange(Search::Latin1InUtf16)))
        .add("indexOfChar", String(StringOp::IndexOfChar(Kind::Char)))
        .add("getChar", String(StringOp::GetChar))
        .add("putChar", String(StringOp::PutChar))
        .add("getChars([BII[CI)V", String(StringOp::GetChars))
        .add("toBytes([CII)[B", String(StringOp::ToBytes))
        .add("compress([BI[BII)I", narrow(Kind::Byte, MAX_LATIN1))
        .add("compress([CI[BII)I", narrow(Kind::Char, MAX_LATIN1));
    table
        .class("java.lang.StringCoding", Fast)
        .add("countPositives", String(StringOp::CountPositives))
        .add("implEncodeISOArray", narrow(Kind::Byte, MAX_LATIN1))
        .add("implEncodeAsciiArray", narrow(Kind::Char, MAX_ASCII));
    table.class("sun.nio.cs.ISO_8859_1$Encoder", Slow).add("implEncodeISOArray", narrow(Kind::Char, MAX_LATIN1));
}

fn unsafe_methods(table: &mut Table) {
    use Accessor::{Atomic as Update, Get, Put};
    use Intrinsic::{Object, Unsafe};
    use Kind::{Boolean, Byte, Char, Double, Float, Int, Long, Reference, Short};
    let mut class = table.class(UNSAFE, Slow);
    class
        .add("allocateInstance", Object(ObjectOp::AllocateInstance))
        .add("copyMemory0", Unsafe(UnsafeOp::Routine(Routine::CopyMemory)))
        .add("setMemory0", Unsafe(UnsafeOp::Routine(Routine::SetMemory)))
        .add("loadFence", Unsafe(UnsafeOp::Fence(Fence::Acquire)))
        .add("storeFence", Unsafe(UnsafeOp::Fence(Fence::Release)))
        .add("storeStoreFence", Unsafe(UnsafeOp::Fence(Fence::Publish)))
        .add("fullFence", Unsafe(UnsafeOp::Fence(Fence::Full)));

    let any = &[Boolean, Byte, Char, Short, Int, Long, Float, Double, Reference][..];
    let unaligned = &[Char, Short, Int, Long][..];
    let atomic = &[Byte, Short, Int, Long, Reference][..];
    let addable = &[Byte, Short, Int, Long][..];
    // A name has the kind between a prefix and one of the suffixes, as in `getIntAcquire`.
    for (prefix, kinds, suffixes, accessor) in [
        ("get", any, &[""][..], Get(Order::Plain)),
        ("get", unaligned, &["Unaligned"], Get(Order::Plain)),
        ("get", any, &["Opaque"], Get(Order::Opaque)),
        ("get", any, &["Acquire"], Get(Order::Acquire)),
        ("get", any, &["Volatile"], Get(Order::Volatile)),
        ("put", any, &[""], Put(Order::Plain)),
        ("put", unaligned, &["Unaligned"], Put(Order::Plain)),
        ("put", any, &["Opaque"], Put(Order::Opaque)),
        ("put", any, &["Release"], Put(Order::Release)),
        ("put", any, &["Volatile"], Put(Order::Volatile)),
        ("compareAndSet", atomic, &[""], Update(Atomic::CompareAndSet)),
        ("weakCompareAndSet", atomic, &["", "Plain", "Acquire", "Release"], Update(Atomic::CompareAndSet)),
        ("compareAndExchange", atomic, &["", "Acquire", "Release"], Update(Atomic::CompareAndExchange)),
        ("getAndSet", atomic, &[""], Update(Atomic::Exchange)),
        ("getAndAdd", addable, &[""], Update(Atomic::Add)),
    ] {
        for &kind in kinds {
            let (word, value) = name_and_descriptor(kind);
            // Other overloads take a bare address, or a byte order.
            let descriptor = match accessor {
                Get(_) => format!("(Ljava/lang/Object;J){value}"),
                Put(_) => format!("(Ljava/lang/Object;J{value})V"),
                Update(_) => String::new(),
            };
            for suffix in suffixes {
                class.add(&format!("{prefix}{word}{suffix}{descriptor}"), Unsafe(UnsafeOp::Access(accessor, kind)));
            }
        }
    }
}

/// How `Unsafe`'s accessors spell a kind.
fn name_and_descriptor(kind: Kind) -> (&'static str, &'static str) {
    match kind {
        Kind::Boolean => ("Boolean", "Z"),
        Kind::Byte => ("Byte", "B"),
        Kind::Char => ("Char", "C"),
        Kind::Short => ("Short", "S"),
        Kind::Int => ("Int", "I"),
        Kind::Long => ("Long", "J"),
        Kind::Float => ("Float", "F"),
        Kind::Double => ("Double", "D"),
        Kind::Reference => ("Reference", "Ljava/lang/Object;"),
    }
}

fn checksums(table: &mut Table) {
    use Intrinsic::Checksum;
    table
        .class("java.util.zip.CRC32", Slow)
        .add("update(II)I", Checksum(ChecksumOp::Crc32OfByte))
        .add("updateBytes0", Checksum(ChecksumOp::Crc32))
        .add("updateByteBuffer0", Checksum(ChecksumOp::Crc32));
    table
        .class("java.util.zip.CRC32C", Slow)
        .add("updateBytes", Checksum(ChecksumOp::Crc32c))
        .add("updateDirectByteBuffer", Checksum(ChecksumOp::Crc32c));
    table
        .class("java.util.zip.Adler32", Slow)
        .add("updateBytes", Checksum(ChecksumOp::Adler32))
        .add("updateByteBuffer", Checksum(ChecksumOp::Adler32));
}

fn crypto(table: &mut Table) {
    use CryptoOp::*;
    for (class, method, op) in [
        ("sun.security.provider.MD5", "implCompress0", DigestBlock(Routine::Md5)),
        ("sun.security.provider.SHA", "implCompress0", DigestBlock(Routine::Sha1)),
        ("sun.security.provider.SHA2", "implCompress0", DigestBlock(Routine::Sha256)),
        ("sun.security.provider.SHA5", "implCompress0", DigestBlock(Routine::Sha512)),
        ("sun.security.provider.DigestBase", "implCompressMultiBlock0", DigestBlocks),
        ("com.sun.crypto.provider.AESCrypt", "implEncryptBlock", AesBlock(Routine::AesEncrypt)),
        ("com.sun.crypto.provider.AESCrypt", "implDecryptBlock", AesBlock(Routine::AesDecrypt)),
        ("com.sun.crypto.provider.ElectronicCodeBook", "implECBEncrypt", CodeBookMode(Routine::EcbEncrypt)),
        ("com.sun.crypto.provider.ElectronicCodeBook", "implECBDecrypt", CodeBookMode(Routine::EcbDecrypt)),
        ("com.sun.crypto.provider.CipherBlockChaining", "implEncrypt", ChainingMode(Routine::CbcEncrypt)),
        ("com.sun.crypto.provider.CipherBlockChaining", "implDecrypt", ChainingMode(Routine::CbcDecrypt)),
        ("com.sun.crypto.provider.CounterMode", "implCrypt", CounterMode),
        ("com.sun.crypto.provider.GaloisCounterMode", "implGCMCrypt0", GaloisMode),
        ("com.sun.crypto.provider.GHASH", "processBlocks", Ghash),
        ("com.sun.crypto.provider.ChaCha20Cipher", "implChaCha20Block", ChaCha20Block),
        ("java.util.Base64$Encoder", "encodeBlock", Base64Encode),
        ("java.util.Base64$Decoder", "decodeBlock", Base64Decode),
    ] {
        table.class(class, Slow).add(method, Intrinsic::Crypto(op));
    }
}

fn vectors(table: &mut Table) {
    use Intrinsic::Vector;
    table
        .class("jdk.internal.vm.vector.VectorSupport", Slow)
        .add("fromBitsCoerced", Vector(VectorApiOp::FromBits))
        .add("indexPartiallyInUpperRange", Vector(VectorApiOp::LanesBelowLimit))
        .add("indexVector", Vector(VectorApiOp::AddIndex))
        .add("extract", Vector(VectorApiOp::Extract))
        .add("insert", Vector(VectorApiOp::Insert))
        .add("unaryOp", Vector(VectorApiOp::Lanewise))
        .add("binaryOp", Vector(VectorApiOp::Lanewise))
        .add("ternaryOp", Vector(VectorApiOp::Lanewise))
        .add("broadcastInt", Vector(VectorApiOp::Shift))
        .add("libraryUnaryOp", Vector(VectorApiOp::Library))
        .add("libraryBinaryOp", Vector(VectorApiOp::Library))
        .add("compare", Vector(VectorApiOp::Compare))
        .add("blend", Vector(VectorApiOp::Blend))
        .add("reductionCoerced", Vector(VectorApiOp::Reduce))
        .add("test", Vector(VectorApiOp::TestMask))
        .add("maskReductionCoerced", Vector(VectorApiOp::ReduceMask))
        .add("convert", Vector(VectorApiOp::Convert))
        .add("rearrangeOp", Vector(VectorApiOp::Rearrange))
        .add("selectFromOp", Vector(VectorApiOp::SelectFrom))
        .add("selectFromTwoVectorOp", Vector(VectorApiOp::SelectFromTwo))
        .add("compressExpandOp", Vector(VectorApiOp::CompressOrExpand))
        .add("load", Vector(VectorApiOp::Load))
        .add("loadMasked", Vector(VectorApiOp::LoadMasked))
        .add("loadWithMap", Vector(VectorApiOp::Gather))
        .add("store", Vector(VectorApiOp::Store))
        .add("storeMasked", Vector(VectorApiOp::StoreMasked))
        .add("storeWithMap", Vector(VectorApiOp::Scatter))
        .add("maybeRebox", Vector(VectorApiOp::Rebox));
}

fn without_expansion(table: &mut Table) {
    table
        .class("java.lang.invoke.MethodHandle", Fast)
        .add("invokeBasic", Intrinsic::Linker(Linker::InvokeBasic))
        .add("linkToStatic", Intrinsic::Linker(Linker::ToStatic))
        .add("linkToSpecial", Intrinsic::Linker(Linker::ToSpecial))
        .add("linkToVirtual", Intrinsic::Linker(Linker::ToVirtual))
        .add("linkToInterface", Intrinsic::Linker(Linker::ToInterface));
    // `Float` and `Double` have no cache, and `Byte` and `Boolean` cache every value.
    table.class("java.lang.Character", Fast).add("valueOf", Intrinsic::Box(Kind::Char));
    table.class("java.lang.Short", Fast).add("valueOf(S)Ljava/lang/Short;", Intrinsic::Box(Kind::Short));
    table.class("java.lang.Integer", Fast).add("valueOf(I)Ljava/lang/Integer;", Intrinsic::Box(Kind::Int));
    table.class("java.lang.Long", Fast).add("valueOf(J)Ljava/lang/Long;", Intrinsic::Box(Kind::Long));
    // HotSpot does not list these two.
    table.class("java.lang.ref.Reference", Fast).add("reachabilityFence", Intrinsic::ReachabilityFence);
    table.class("java.lang.Class", Fast).add("desiredAssertionStatus", Intrinsic::DesiredAssertionStatus);
}

/// HotSpot's intrinsics that are about as fast as ordinary methods. Any that has no row counts as slow.
fn ordinary_methods(table: &mut Table) {
    for (class, methods) in [
        ("java.lang.Boolean", &["booleanValue", "valueOf"][..]),
        ("java.lang.Byte", &["byteValue", "valueOf"]),
        ("java.lang.Character", &["charValue", "reverseBytes"]),
        ("java.lang.CharacterDataLatin1", &["isDigit", "isLowerCase", "isUpperCase", "isWhitespace"]),
        ("java.lang.Double", &["doubleValue", "isFinite", "isInfinite", "valueOf"]),
        ("java.lang.Float", &["floatValue", "isFinite", "isInfinite", "valueOf"]),
        ("java.lang.Integer", &["intValue", "toString"]),
        ("java.lang.Long", &["longValue"]),
        ("java.lang.Math", &["atan2", "decrementExact", "incrementExact", "negateExact", "signum"]),
        ("java.lang.Object", &["<init>"]),
        ("java.lang.Short", &["reverseBytes", "shortValue"]),
        ("java.lang.String", &["<init>"]),
        ("java.lang.StringBuffer", &["<init>", "append", "toString"]),
        ("java.lang.StringBuilder", &["<init>", "append", "toString"]),
        ("java.lang.Thread", &["ensureMaterializedForStackWalk", "findScopedValueBindings"]),
        ("java.lang.Thread", &["setCurrentThread", "setScopedValueCache"]),
        ("java.lang.ref.Reference", &["get"]),
        ("java.lang.reflect.Method", &["invoke"]),
        ("java.math.BigInteger", &["shiftLeftImplWorker", "shiftRightImplWorker"]),
        ("java.util.stream.Streams$RangeIntSpliterator", &["forEachRemaining"]),
        (UNSAFE, &["allocateUninitializedArray0", "park", "unpark"]),
        ("jdk.internal.vm.Continuation", &["doYield", "enter", "enterSpecial", "pin", "unpin"]),
    ] {
        for method in methods {
            table.class(class, Fast).add(method, None);
        }
    }
}
