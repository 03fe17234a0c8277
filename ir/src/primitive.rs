//! Small services that a runtime implements by name.

use crate::op::words;
use crate::{Effects, Type};

words! {
    Primitive {
        /// An object's `Class`.
        ClassOf,
        SameClass,
        /// (a `Class`, an object or null).
        IsInstance,
        /// (an array of references, an object or null).
        CanStore,
        IsBooleanArray,
        /// Whether an object is an array.
        IsArray,
        IsReferenceArray,
        /// The logarithm of the size of an array's elements.
        ElementShift,
        /// (an object, a byte offset): how far into its page of 4,096 bytes that is. It holds until the next safepoint.
        OffsetInPage,
        HasFinalizer,
        RegisterFinalizer,
        /// The identity hash if the header has it, else 0.
        KnownHash,
        /// (an element `Class`, a length): a new array, or null if that needs the VM.
        TryNewArrayOf,
        /// (an array of references, first, count, a length, an array `Class`): a new array that starts with those
        /// elements, or null if that needs the VM or one of them does not fit. The range is in bounds.
        TryCopyOf,
        /// A shallow copy of an object that is no array, or null if that needs the VM.
        TryClone,
        /// (a `Reference`, the offset of its referent, an object or null). It is one operation, since a referent that
        /// is loaded without its barrier must not reach a safepoint.
        RefersToWeak,
        RefersToPhantom,
        /// As `Class`'s methods.
        Superclass,
        IsAssignableFrom,
        IsHidden,
        /// (source, byte offset, destination, byte offset, elements), offsets counted from the first element.
        Copy8,
        Copy16,
        Copy32,
        Copy64,
        /// `System.arraycopy`'s operands, null or not. False if it is to throw; then running it again is harmless.
        TryCopy,
        /// (an array, a byte offset, the bits, whether to store them). It takes no branch. If it is not to store, the
        /// offset may be out of bounds.
        StoreIf8,
        StoreIf16,
        StoreIf32,
        StoreIf64,
        CurrentThread,
        CurrentCarrierThread,
        ScopedValueCache,
        NanoTime,
        CurrentTimeMillis,
        SpinWait,
        /// The value must be computed, though nothing comes of it.
        KeepInteger,
        KeepFloat,
        KeepDouble,
        KeepReference,
        /// True nearly always.
        StressRoll,
        /// Spins for this many 1024ths of the time.
        BusyWait,
        /// (buffer, word): what the interpreter left for an on-stack replacement.
        OsrBits,
        OsrReference,
        OsrEnd,
        /// (the inverted checksum, a byte).
        Crc32Step,
        Compress32,
        Compress64,
        Expand32,
        Expand64,
        AddOverflows,
        SubOverflows,
        MulOverflows,
        LongAddOverflows,
        LongSubOverflows,
        LongMulOverflows,
        /// Between a float and the bits of a 16-bit one, as a short.
        FromHalf,
        ToHalf,
        Fma32,
        Fma64,
        Sin,
        Cos,
        Tan,
        Tanh,
        Cbrt,
        Exp,
        Log,
        Log10,
        Pow,
    }
}

impl Primitive {
    /// Operand types, result type and effects. A reference operand is not null unless it says so.
    pub fn signature(self) -> (&'static [Type], Type, Effects) {
        use Primitive::*;
        use Type::*;
        match self {
            ClassOf | Superclass => (&[Ref], Ref, Effects::PINNED),
            IsAssignableFrom => (&[Ref, Ref], Bool, Effects::PINNED),
            IsHidden => (&[Ref], Bool, Effects::PINNED),
            TryClone => (&[Ref], Ref, Effects::READS),
            RefersToWeak | RefersToPhantom => (&[Ref, Long, Ref], Bool, Effects::READS),
            Crc32Step | Compress32 | Expand32 => (&[Int, Int], Int, Effects::PURE),
            Compress64 | Expand64 => (&[Long, Long], Long, Effects::PURE),
            SameClass | IsInstance | CanStore => (&[Ref, Ref], Bool, Effects::PINNED),
            IsBooleanArray | IsArray | IsReferenceArray | HasFinalizer => (&[Ref], Bool, Effects::PINNED),
            ElementShift => (&[Ref], Int, Effects::PINNED),
            OffsetInPage => (&[Ref, Long], Long, Effects::READS),
            RegisterFinalizer => (&[Ref, State], Void, Effects::CALLS),
            KnownHash => (&[Ref], Int, Effects::READS),
            TryNewArrayOf => (&[Ref, Int], Ref, Effects::READS),
            TryCopyOf => (&[Ref, Int, Int, Int, Ref], Ref, Effects::READS),
            AddOverflows | SubOverflows | MulOverflows => (&[Int, Int], Bool, Effects::PURE),
            LongAddOverflows | LongSubOverflows | LongMulOverflows => (&[Long, Long], Bool, Effects::PURE),
            FromHalf => (&[Int], Float, Effects::PURE),
            ToHalf => (&[Float], Int, Effects::PURE),
            Copy8 | Copy16 | Copy32 | Copy64 => (&[Ref, Long, Ref, Long, Long], Void, Effects::WRITES),
            TryCopy => (&[Ref, Int, Ref, Int, Int], Bool, Effects::WRITES),
            StoreIf8 | StoreIf16 | StoreIf32 => (&[Ref, Long, Int, Bool], Void, Effects::WRITES),
            StoreIf64 => (&[Ref, Long, Long, Bool], Void, Effects::WRITES),
            CurrentThread | CurrentCarrierThread | ScopedValueCache => (&[], Ref, Effects::READS),
            NanoTime | CurrentTimeMillis => (&[], Long, Effects::WRITES),
            SpinWait => (&[], Void, Effects::WRITES),
            KeepInteger => (&[Long], Void, Effects::EXITS),
            KeepFloat => (&[Float], Void, Effects::EXITS),
            KeepDouble => (&[Double], Void, Effects::EXITS),
            KeepReference => (&[Ref], Void, Effects::EXITS),
            BusyWait => (&[Int], Void, Effects::EXITS),
            StressRoll => (&[], Bool, Effects::READS),
            OsrBits => (&[Long, Int], Long, Effects::READS),
            OsrReference => (&[Long, Int], Ref, Effects::READS),
            OsrEnd => (&[Long], Void, Effects::WRITES),
            Fma32 => (&[Float, Float, Float], Float, Effects::PURE),
            Fma64 => (&[Double, Double, Double], Double, Effects::PURE),
            Sin | Cos | Tan | Tanh | Cbrt | Exp | Log | Log10 => (&[Double], Double, Effects::PURE),
            Pow => (&[Double, Double], Double, Effects::PURE),
        }
    }
}
