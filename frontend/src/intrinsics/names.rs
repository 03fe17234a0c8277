//! Which of the JDK's intrinsics are expanded. No other is tried, and `docs/intrinsics.md` is made from this.

const BITS: &str = "bitCount numberOfLeadingZeros numberOfTrailingZeros reverse reverseBytes divideUnsigned \
                    remainderUnsigned compress expand";

/// A class, and the names of its methods. A `*` at the end stands for any text.
pub const EXPANDED: &[(&str, &str)] = &[
    ("com.sun.crypto.provider.AESCrypt", "implEncryptBlock implDecryptBlock"),
    ("com.sun.crypto.provider.ChaCha20Cipher", "implChaCha20Block"),
    ("com.sun.crypto.provider.CipherBlockChaining", "implEncrypt implDecrypt"),
    ("com.sun.crypto.provider.CounterMode", "implCrypt"),
    ("com.sun.crypto.provider.ElectronicCodeBook", "implECBEncrypt implECBDecrypt"),
    ("com.sun.crypto.provider.GHASH", "processBlocks"),
    ("com.sun.crypto.provider.GaloisCounterMode", "implGCMCrypt0"),
    ("java.lang.Class", "isInstance isAssignableFrom isHidden getSuperclass cast"),
    ("java.lang.Double", "doubleToRawLongBits doubleToLongBits longBitsToDouble"),
    ("java.lang.Float", "floatToRawIntBits floatToIntBits intBitsToFloat float16ToFloat floatToFloat16"),
    ("java.lang.Integer", BITS),
    ("java.lang.Long", BITS),
    (
        "java.lang.Math",
        "abs sqrt floor ceil rint min max copySign multiplyHigh unsignedMultiplyHigh fma sin cos tan tanh cbrt exp log \
         log10 pow round addExact subtractExact multiplyExact",
    ),
    ("java.lang.Object", "getClass hashCode clone"),
    ("java.lang.StrictMath", "sqrt min max"),
    ("java.lang.StringCoding", "countPositives implEncodeISOArray implEncodeAsciiArray"),
    ("java.lang.StringLatin1", "equals compareTo compareToUTF16 indexOf indexOfChar inflate"),
    (
        "java.lang.StringUTF16",
        "compareTo compareToLatin1 indexOf indexOfLatin1 indexOfChar getChar putChar getChars compress",
    ),
    ("java.lang.System", "arraycopy identityHashCode nanoTime currentTimeMillis"),
    ("java.lang.Thread", "currentThread currentCarrierThread scopedValueCache onSpinWait"),
    ("java.lang.invoke.MethodHandleImpl", "profileBoolean isCompileConstant"),
    ("java.lang.ref.PhantomReference", "refersTo0 clear0"),
    ("java.lang.ref.Reference", "refersTo0 clear0"),
    ("java.lang.reflect.Array", "newArray getLength"),
    ("java.math.BigInteger", "implMultiplyToLen implSquareToLen implMulAdd implMontgomery*"),
    ("java.util.Arrays", "equals copyOf copyOfRange"),
    ("java.util.Base64$Decoder", "decodeBlock"),
    ("java.util.Base64$Encoder", "encodeBlock"),
    ("java.util.DualPivotQuicksort", "sort partition"),
    ("java.util.zip.Adler32", "update*"),
    ("java.util.zip.CRC32", "update*"),
    ("java.util.zip.CRC32C", "update*"),
    (
        "jdk.internal.misc.Unsafe",
        "get* put* compareAnd* weakCompareAnd* allocateInstance copyMemory0 setMemory0 loadFence storeFence \
         storeStoreFence fullFence",
    ),
    ("jdk.internal.reflect.Reflection", "getCallerClass"),
    ("jdk.internal.util.ArraysSupport", "vectorizedHashCode vectorizedMismatch"),
    ("jdk.internal.util.Preconditions", "checkIndex"),
    ("sun.nio.cs.ISO_8859_1$Encoder", "implEncodeISOArray"),
    ("sun.security.provider.DigestBase", "implCompressMultiBlock0"),
    ("sun.security.provider.MD5", "implCompress0"),
    ("sun.security.provider.SHA", "implCompress0"),
    ("sun.security.provider.SHA2", "implCompress0"),
    ("sun.security.provider.SHA5", "implCompress0"),
];

/// The entry of [`EXPANDED`] that covers the method.
pub fn entry_for(class: &str, name: &str) -> Option<&'static str> {
    let covers = |entry: &&str| entry.strip_suffix('*').map_or(*entry == name, |start| name.starts_with(start));
    EXPANDED.iter().find(|it| it.0 == class)?.1.split(' ').find(covers)
}
