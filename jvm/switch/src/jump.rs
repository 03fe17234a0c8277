//! The first 8 bytes of a method's code, which can be replaced at once while threads run it.

const JUMP_OPCODE: u8 = 0xe9;
const JUMP_BYTES: usize = 5;

/// The VM keeps the first instruction at least as long as a jump, so no thread can be inside the bytes that change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FirstWord(pub [u8; 8]);

impl FirstWord {
    /// Returns the word that starts with a jump instead. `entry` is its address. A jump reaches 2 GB.
    pub fn jumping(self, entry: usize, target: usize) -> Option<FirstWord> {
        let distance = i32::try_from(target.wrapping_sub(entry + JUMP_BYTES).cast_signed()).ok()?;
        let mut bytes = self.0;
        bytes[0] = JUMP_OPCODE;
        bytes[1..JUMP_BYTES].copy_from_slice(&distance.to_le_bytes());
        Some(FirstWord(bytes))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_jump_leaves_the_next_instruction_and_has_a_limited_reach() {
        let word = FirstWord([1, 2, 3, 4, 5, 6, 7, 8]);
        assert_eq!(word.jumping(0x1000, 0x0f05), Some(FirstWord([0xe9, 0, 0xff, 0xff, 0xff, 6, 7, 8])));
        assert_eq!(word.jumping(0x1000, 1 << 32), None);
    }
}
