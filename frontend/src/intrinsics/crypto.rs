//! Ciphers, digests and Base64. Their callers have checked the bounds.

use lanner_ir::{Cond, Op, Routine, Type, Value};
use lanner_metadata::{ClassId, Kind};

use super::routines::Address;
use super::{Expansion, Outcome};

/// The class, and its routines for one block and for many.
const DIGESTS: [(&str, Routine, Routine); 4] = [
    ("sun.security.provider.MD5", Routine::Md5, Routine::Md5Blocks),
    ("sun.security.provider.SHA", Routine::Sha1, Routine::Sha1Blocks),
    ("sun.security.provider.SHA2", Routine::Sha256, Routine::Sha256Blocks),
    ("sun.security.provider.SHA5", Routine::Sha512, Routine::Sha512Blocks),
];

impl Expansion<'_, '_, '_> {
    pub(super) fn crypto(&mut self, class: &str, name: &str) -> Option<Outcome> {
        let (args, holder) = (self.args, self.holder());
        match (class.rsplit('.').next()?, name) {
            (_, "implCompress0") => {
                let (block, state) = (self.bytes(1, 2), self.field_start(args[0], holder, "state")?);
                self.routine(DIGESTS.iter().find(|it| it.0 == class)?.1, &[&block, &state])
            }
            (_, "implCompressMultiBlock0") => self.digest_blocks(),
            ("AESCrypt", "implEncryptBlock" | "implDecryptBlock") => {
                let routine = if name == "implEncryptBlock" { Routine::AesEncrypt } else { Routine::AesDecrypt };
                let (input, output, key) =
                    (self.bytes(1, 2), self.bytes(3, 4), self.field_start(args[0], holder, "K")?);
                self.routine(routine, &[&input, &output, &key])
            }
            ("ElectronicCodeBook", _) => {
                let (input, output, key) = (self.bytes(1, 2), self.bytes(4, 5), self.aes_key(args[0], holder)?);
                let routine = if name == "implECBEncrypt" { Routine::EcbEncrypt } else { Routine::EcbDecrypt };
                self.routine(routine, &[&input, &output, &key, &args[3..4]])
            }
            ("CipherBlockChaining", "implEncrypt" | "implDecrypt") => {
                let (input, output, key) = (self.bytes(1, 2), self.bytes(4, 5), self.aes_key(args[0], holder)?);
                let chain = self.field_start(args[0], holder, "r")?;
                if name == "implDecrypt" {
                    // The routine cannot decrypt in place.
                    let are_apart = self.e.compare(Cond::Ne, args[1], args[4]);
                    self.slow_unless(are_apart);
                }
                let routine = if name == "implEncrypt" { Routine::CbcEncrypt } else { Routine::CbcDecrypt };
                self.routine(routine, &[&input, &output, &key, &chain, &args[3..4]])
            }
            ("CounterMode", "implCrypt") => {
                let (input, output, key) = (self.bytes(1, 2), self.bytes(4, 5), self.aes_key(args[0], holder)?);
                let counter = self.field_start(args[0], holder, "counter")?;
                let pad = self.field_start(args[0], holder, "encryptedCounter")?;
                let used = self.e.meta.find_field(holder, "used")?.offset;
                let used = [args[0], self.e.long(used.into())];
                self.routine(Routine::CounterMode, &[&input, &output, &key, &counter, &args[3..4], &pad, &used])
            }
            ("GaloisCounterMode", "implGCMCrypt0") => self.galois_mode(),
            ("GHASH", "processBlocks") => {
                let (data, state, table) =
                    (self.bytes(0, 1), self.start(args[3], Kind::Long), self.start(args[4], Kind::Long));
                self.routine(Routine::Ghash, &[&state, &table, &data, &args[2..3]])
            }
            ("ChaCha20Cipher", "implChaCha20Block") => {
                let (state, output) = (self.start(args[0], Kind::Int), self.start(args[1], Kind::Byte));
                self.routine(Routine::ChaCha20, &[&state, &output])
            }
            (_, "encodeBlock" | "decodeBlock") => {
                let routine = if name == "encodeBlock" { Routine::Base64Encode } else { Routine::Base64Decode };
                let (input, output) = (self.start(args[1], Kind::Byte), self.start(args[4], Kind::Byte));
                self.routine(routine, &[&input, &args[2..4], &output, &args[5..]])
            }
            _ => None,
        }
    }

    /// From the arguments at these places: an array of bytes, and an index.
    fn bytes(&mut self, array: usize, index: usize) -> Address {
        self.element(self.args[array], Kind::Byte, self.args[index])
    }

    /// Of a mode's block cipher. Any cipher but AES makes the real call.
    fn aes_key(&mut self, mode: Value, class: ClassId) -> Option<Address> {
        let (cipher, aes) =
            (self.field(mode, class, "embeddedCipher")?, self.e.meta.jdk_class("com.sun.crypto.provider.AESCrypt")?);
        let is_aes = self.e.emit(Op::InstanceOf(aes), Type::Bool, &[cipher]);
        self.slow_unless(is_aes);
        self.field_start(cipher, aes, "K")
    }

    fn galois_mode(&mut self) -> Option<Outcome> {
        let (counting, hashing) = (self.non_null(self.args[7]), self.non_null(self.args[8]));
        let counter_class = self.e.meta.jdk_class("com.sun.crypto.provider.GCTR")?;
        let hash_class = self.e.meta.jdk_class("com.sun.crypto.provider.GHASH")?;
        let (input, cipher_text, output) = (self.bytes(0, 1), self.bytes(3, 4), self.bytes(5, 6));
        let (key, counter) =
            (self.aes_key(counting, counter_class)?, self.field_start(counting, counter_class, "counter")?);
        let state = self.field_start(hashing, hash_class, "state")?;
        let table = self.field_start(hashing, hash_class, "subkeyHtbl")?;
        let length = [self.args[2]];
        self.routine(Routine::GaloisMode, &[&input, &length, &cipher_text, &output, &key, &state, &table, &counter])
    }

    /// One method serves every digest, so it tests for each that is loaded.
    fn digest_blocks(&mut self) -> Option<Outcome> {
        let (args, blocks, done) = (self.args, self.bytes(1, 2), self.e.f.add_block());
        let result = self.e.f.add_param(done, Type::Int);
        // The routines take at least one block.
        self.require(Cond::Le, args[2], args[3]);
        let mut has_any = false;
        for (name, _, routine) in DIGESTS.into_iter().filter(|it| self.support.routines.contains(&it.2)) {
            let Some(class) = self.e.meta.jdk_class(name) else { continue };
            let (is_it, this) = (self.e.emit(Op::InstanceOf(class), Type::Bool, &args[..1]), self.e.f.add_block());
            self.e.leave_if(is_it, 0.7, lanner_ir::Edge::to(this, &[]));
            let others = std::mem::replace(&mut self.e.block, this);
            let state = self.field_start(args[0], class, "state")?;
            let Outcome::Value(end) = self.routine(routine, &[&blocks, &state, &args[2..]])? else { return None };
            self.e.jump(done, &[end]);
            (self.e.block, has_any) = (others, true);
        }
        self.e.jump(self.slow_path, &[]);
        self.e.block = done;
        has_any.then_some(Outcome::Value(result))
    }
}
