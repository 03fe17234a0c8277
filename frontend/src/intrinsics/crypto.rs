//! Ciphers, digests and Base64. Their callers have checked the bounds.

use lanner_ir::{Cond, Edge, Op, Routine, Type, Value};
use lanner_metadata::{ClassId, Kind};

use super::operands::Address;
use super::{Expansion, Outcome};

/// Where there is a payload, it tells the algorithms or the directions apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CryptoOp {
    DigestBlock(Routine),
    /// The one method by which every digest takes several blocks.
    DigestBlocks,
    AesBlock(Routine),
    CodeBookMode(Routine),
    ChainingMode(Routine),
    CounterMode,
    GaloisMode,
    Ghash,
    ChaCha20Block,
    Base64Encode,
    Base64Decode,
}

/// Each digest's class, and its routine for several blocks.
const DIGESTS: [(&str, Routine); 4] = [
    ("sun.security.provider.MD5", Routine::Md5Blocks),
    ("sun.security.provider.SHA", Routine::Sha1Blocks),
    ("sun.security.provider.SHA2", Routine::Sha256Blocks),
    ("sun.security.provider.SHA5", Routine::Sha512Blocks),
];

impl Expansion<'_, '_, '_> {
    pub(super) fn crypto(&mut self, op: CryptoOp) -> Option<Outcome> {
        match op {
            CryptoOp::DigestBlock(routine) => self.digest_block(routine),
            CryptoOp::DigestBlocks => self.digest_blocks(),
            CryptoOp::AesBlock(routine) => self.aes_block(routine),
            CryptoOp::CodeBookMode(routine) => self.code_book_mode(routine),
            CryptoOp::ChainingMode(routine) => self.chaining_mode(routine),
            CryptoOp::CounterMode => self.counter_mode(),
            CryptoOp::GaloisMode => self.galois_mode(),
            CryptoOp::Ghash => self.ghash(),
            CryptoOp::ChaCha20Block => self.chacha20_block(),
            CryptoOp::Base64Encode => self.base64_encode(),
            CryptoOp::Base64Decode => self.base64_decode(),
        }
    }

    fn digest_block(&mut self, routine: Routine) -> Option<Outcome> {
        let [digest, input, offset] = self.arguments();
        let block = self.element(input, Kind::Byte, offset);
        let hash = self.array_in_field(digest, self.holder(), "state")?;
        self.call_routine(routine, &[&block, &hash])
    }

    /// Tests for each digest that is loaded. Any other makes the real call.
    fn digest_blocks(&mut self) -> Option<Outcome> {
        const MATCH_PROBABILITY: f32 = 0.7;
        let [digest, input, offset, limit] = self.arguments();
        let blocks = self.element(input, Kind::Byte, offset);
        let done = self.e.f.add_block();
        let result = self.e.f.add_param(done, Type::Int);
        // The routines take at least one block.
        self.require(Cond::Le, offset, limit);
        let mut has_cases = false;
        for (class_name, routine) in DIGESTS {
            if !self.support.routines.contains(&routine) {
                continue;
            }
            let Some(class) = self.e.meta.jdk_class(class_name) else { continue };
            let matches = self.e.emit(Op::InstanceOf(class), Type::Bool, &[digest]);
            let this_case = self.e.f.add_block();
            self.e.leave_if(matches, MATCH_PROBABILITY, Edge::to(this_case, &[]));
            let other_cases = std::mem::replace(&mut self.e.block, this_case);
            let hash = self.array_in_field(digest, class, "state")?;
            let end_offset = self.call_routine(routine, &[&blocks, &hash, &[offset, limit]])?.value()?;
            self.e.jump(done, &[end_offset]);
            self.e.block = other_cases;
            has_cases = true;
        }
        if !has_cases {
            return None;
        }
        self.e.jump(self.slow_path, &[]);
        self.e.block = done;
        Some(Outcome::Value(result))
    }

    fn aes_block(&mut self, routine: Routine) -> Option<Outcome> {
        let [cipher, input, input_offset, output, output_offset] = self.arguments();
        let source = self.element(input, Kind::Byte, input_offset);
        let destination = self.element(output, Kind::Byte, output_offset);
        let key = self.array_in_field(cipher, self.holder(), "K")?;
        self.call_routine(routine, &[&source, &destination, &key])
    }

    fn code_book_mode(&mut self, routine: Routine) -> Option<Outcome> {
        let [mode, input, input_offset, length, output, output_offset] = self.arguments();
        let source = self.element(input, Kind::Byte, input_offset);
        let destination = self.element(output, Kind::Byte, output_offset);
        let key = self.aes_key(mode, self.holder())?;
        self.call_routine(routine, &[&source, &destination, &key, &[length]])
    }

    fn chaining_mode(&mut self, routine: Routine) -> Option<Outcome> {
        let [mode, input, input_offset, length, output, output_offset] = self.arguments();
        let source = self.element(input, Kind::Byte, input_offset);
        let destination = self.element(output, Kind::Byte, output_offset);
        let key = self.aes_key(mode, self.holder())?;
        let previous_block = self.array_in_field(mode, self.holder(), "r")?;
        if routine == Routine::CbcDecrypt {
            // The routine cannot decrypt in place.
            let are_distinct = self.e.compare(Cond::Ne, input, output);
            self.slow_unless(are_distinct);
        }
        self.call_routine(routine, &[&source, &destination, &key, &previous_block, &[length]])
    }

    fn counter_mode(&mut self) -> Option<Outcome> {
        let [mode, input, input_offset, length, output, output_offset] = self.arguments();
        let class = self.holder();
        let source = self.element(input, Kind::Byte, input_offset);
        let destination = self.element(output, Kind::Byte, output_offset);
        let key = self.aes_key(mode, class)?;
        let counter = self.array_in_field(mode, class, "counter")?;
        let key_stream = self.array_in_field(mode, class, "encryptedCounter")?;
        let used_offset = self.e.meta.find_field(class, "used")?.offset;
        let used = [mode, self.e.long(used_offset.into())];
        self.call_routine(Routine::CounterMode, &[&source, &destination, &key, &counter, &[length], &key_stream, &used])
    }

    fn galois_mode(&mut self) -> Option<Outcome> {
        let [input, input_offset, length, cipher_text, cipher_text_offset, output, output_offset, mode, hasher] =
            self.arguments();
        self.require_non_null(mode);
        self.require_non_null(hasher);
        let mode_class = self.e.meta.jdk_class("com.sun.crypto.provider.GCTR")?;
        let hasher_class = self.e.meta.jdk_class("com.sun.crypto.provider.GHASH")?;
        let source = self.element(input, Kind::Byte, input_offset);
        let cipher_text = self.element(cipher_text, Kind::Byte, cipher_text_offset);
        let destination = self.element(output, Kind::Byte, output_offset);
        let key = self.aes_key(mode, mode_class)?;
        let counter = self.array_in_field(mode, mode_class, "counter")?;
        let hash = self.array_in_field(hasher, hasher_class, "state")?;
        let subkeys = self.array_in_field(hasher, hasher_class, "subkeyHtbl")?;
        let operands: [&[Value]; 8] = [&source, &[length], &cipher_text, &destination, &key, &hash, &subkeys, &counter];
        self.call_routine(Routine::GaloisMode, &operands)
    }

    /// The key of a mode's block cipher. Any cipher but AES makes the real call.
    fn aes_key(&mut self, mode: Value, mode_class: ClassId) -> Option<Address> {
        let cipher = self.non_null_field(mode, mode_class, "embeddedCipher")?;
        let aes = self.e.meta.jdk_class("com.sun.crypto.provider.AESCrypt")?;
        let is_aes = self.e.emit(Op::InstanceOf(aes), Type::Bool, &[cipher]);
        self.slow_unless(is_aes);
        self.array_in_field(cipher, aes, "K")
    }

    fn ghash(&mut self) -> Option<Outcome> {
        let [input, offset, block_count, hash, subkeys] = self.arguments();
        let blocks = self.element(input, Kind::Byte, offset);
        let hash = self.first_element(hash, Kind::Long);
        let subkeys = self.first_element(subkeys, Kind::Long);
        self.call_routine(Routine::Ghash, &[&hash, &subkeys, &blocks, &[block_count]])
    }

    fn chacha20_block(&mut self) -> Option<Outcome> {
        let [cipher_state, key_stream] = self.arguments();
        let cipher_state = self.first_element(cipher_state, Kind::Int);
        let key_stream = self.first_element(key_stream, Kind::Byte);
        self.call_routine(Routine::ChaCha20, &[&cipher_state, &key_stream])
    }

    fn base64_encode(&mut self) -> Option<Outcome> {
        let [_encoder, input, start, end, output, output_offset, is_url] = self.arguments();
        let source = self.first_element(input, Kind::Byte);
        let destination = self.first_element(output, Kind::Byte);
        self.call_routine(Routine::Base64Encode, &[&source, &[start, end], &destination, &[output_offset, is_url]])
    }

    fn base64_decode(&mut self) -> Option<Outcome> {
        let [_decoder, input, start, end, output, output_offset, is_url, is_mime] = self.arguments();
        let source = self.first_element(input, Kind::Byte);
        let destination = self.first_element(output, Kind::Byte);
        let options = [is_url, is_mime];
        self.call_routine(Routine::Base64Decode, &[&source, &[start, end], &destination, &[output_offset], &options])
    }
}
