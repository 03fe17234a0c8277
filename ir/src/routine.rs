//! Work on whole arrays that a runtime may offer, with no safepoint and no check.

use crate::{Effects, Type};

macro_rules! routines {
    ($($(#[$doc:meta])* $name:ident $operands:literal -> $result:ident,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
        #[derive(strum::Display, strum::EnumString, strum::EnumIter)]
        #[strum(serialize_all = "snake_case")]
        pub enum Routine { $($(#[$doc])* $name,)* }

        impl Routine {
            /// A letter for each operand, and the result. `I` is an int and `J` a long. `A` is an address, which takes
            /// two operands: an object or null, and a byte offset.
            pub fn shape(self) -> (&'static str, Type) {
                match self { $(Routine::$name => ($operands, Type::$result),)* }
            }
        }
    };
}

routines! {
    /// (elements, count, the hash so far): `Arrays.hashCode`'s polynomial.
    HashBytes "AII" -> Int,
    HashUnsignedBytes "AII" -> Int,
    HashShorts "AII" -> Int,
    HashChars "AII" -> Int,
    HashInts "AII" -> Int,
    /// (source, destination, count): unsigned bytes to chars, and back. The two must not overlap.
    Widen "AAI" -> Void,
    Narrow "AAI" -> Void,
    /// The same up to the first char that is above the last operand. Returns how many it has copied.
    NarrowWhile "AAII" -> Int,
    /// (unsigned bytes, chars, count): how many are equal from the start.
    MatchWide "AAI" -> Int,
    /// (text, its count, a word, its count, which is not 0): where the word first is, or -1.
    FindBytes "AIAI" -> Int,
    FindChars "AIAI" -> Int,
    FindBytesInChars "AIAI" -> Int,

    /// These take the operands of the VM's routines for the same jobs.
    CopyMemory "AAJ" -> Void,
    SetMemory "AJI" -> Void,
    Sort "AIII" -> Void,
    Partition "AIIIAII" -> Void,
    Crc32 "IAI" -> Int,
    Crc32c "IAI" -> Int,
    Adler32 "IAI" -> Int,
    Multiply "AIAIA" -> Void,
    Square "AIAI" -> Void,
    MultiplyAdd "AAIII" -> Int,
    MontgomeryMultiply "AAAIJA" -> Void,
    MontgomerySquare "AAIJA" -> Void,
    AesEncrypt "AAA" -> Void,
    AesDecrypt "AAA" -> Void,
    EcbEncrypt "AAAI" -> Int,
    EcbDecrypt "AAAI" -> Int,
    CbcEncrypt "AAAAI" -> Int,
    CbcDecrypt "AAAAI" -> Int,
    CounterMode "AAAAIAA" -> Int,
    GaloisMode "AIAAAAAA" -> Int,
    Ghash "AAAI" -> Void,
    ChaCha20 "AA" -> Int,
    Md5 "AA" -> Void,
    Sha1 "AA" -> Void,
    Sha256 "AA" -> Void,
    Sha512 "AA" -> Void,
    Md5Blocks "AAII" -> Int,
    Sha1Blocks "AAII" -> Int,
    Sha256Blocks "AAII" -> Int,
    Sha512Blocks "AAII" -> Int,
    Base64Encode "AIIAII" -> Void,
    Base64Decode "AIIAIII" -> Int,
}

impl Routine {
    pub fn operands(self) -> Vec<Type> {
        let types = |letter| match letter {
            'A' => &[Type::Ref, Type::Long][..],
            'J' => &[Type::Long],
            _ => &[Type::Int],
        };
        self.shape().0.chars().flat_map(types).copied().collect()
    }

    pub fn effects(self) -> Effects {
        use Routine::*;
        match self {
            HashBytes | HashUnsignedBytes | HashShorts | HashChars | HashInts | Crc32 | Crc32c | Adler32 => {
                Effects::READS
            }
            MatchWide | FindBytes | FindChars | FindBytesInChars => Effects::READS,
            _ => Effects::WRITES,
        }
    }
}
