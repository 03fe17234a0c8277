//! The numbers that are public by their shape. There are so few that a secret is hardly ever among them.

use lanner_metadata::{Constant, Kind};

/// A PIN has at most six digits, and too many numbers of that size are a run of ones somewhere.
const MAX_PIN: u64 = 999_999;
/// A count of objects below this has too few digits to be a PIN.
const MAX_PUBLIC_COUNT: i32 = 999;
/// A shorter array of bytes or characters may be a password, whose length helps to guess it.
const MIN_PUBLIC_TEXT_LENGTH: i32 = 128;
const MAX_OFFSET: i64 = 1 << 16;

/// Whether it is zero, a power of two, a mask, or the complement of one. A byte, char or short never is, because it
/// may be a piece of a text, in which `' '` and `'@'` are powers of two.
pub fn is_mask(kind: Kind, number: Constant) -> bool {
    match (kind, number) {
        (Kind::Int, Constant::Int(value)) => {
            [value, !value].iter().any(|bits| is_run_of_ones(bits.cast_unsigned().into()))
        }
        (Kind::Long, Constant::Long(value)) => [value, !value].iter().any(|bits| is_run_of_ones(bits.cast_unsigned())),
        _ => false,
    }
}

fn is_run_of_ones(bits: u64) -> bool {
    if bits == 0 {
        return true;
    }
    let start = bits.trailing_zeros();
    let width = bits.count_ones();
    if (bits >> start).trailing_ones() != width {
        return false;
    }
    let is_whole_bytes = start.is_multiple_of(8) && width.is_multiple_of(8);
    start == 0 || width == 1 || is_whole_bytes || bits > MAX_PIN
}

pub fn may_be_offset(kind: Kind, number: Constant) -> bool {
    match (kind, number) {
        (Kind::Int, Constant::Int(value)) => (0..MAX_OFFSET).contains(&value.into()),
        (Kind::Long, Constant::Long(value)) => (0..MAX_OFFSET).contains(&value),
        _ => false,
    }
}

/// Whether the length of an array with such elements is public, wherever the array came from.
pub fn is_plain_length(element: Kind, number: Constant) -> bool {
    let Constant::Int(length) = number else { return false };
    match element {
        Kind::Reference if length <= MAX_PUBLIC_COUNT => true,
        Kind::Byte | Kind::Char if length < MIN_PUBLIC_TEXT_LENGTH => false,
        _ => is_mask(Kind::Int, number),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn masks_of_both_widths_are_public() {
        for value in [0, 1, -1, 64, 1023, -8, !16, 0xff00, 0x7f80_0000, i32::MIN, i32::MAX] {
            assert!(is_mask(Kind::Int, Constant::Int(value)), "{value}");
            assert!(is_mask(Kind::Long, Constant::Long(value.into())), "{value}");
        }
    }

    #[test]
    fn eight_pins_of_four_digits_look_like_masks() {
        let public: Vec<_> = (1000..10_000).filter(|&pin| is_mask(Kind::Int, Constant::Int(pin))).collect();
        assert_eq!(public, [1023, 1024, 2047, 2048, 4095, 4096, 8191, 8192]);
    }

    #[test]
    fn pieces_and_lengths_of_text_are_private() {
        for kind in [Kind::Byte, Kind::Char] {
            assert!(!is_mask(kind, Constant::Int('@' as i32)));
            assert_eq!([16, 200, 256].map(|length| is_plain_length(kind, Constant::Int(length))), [false, false, true]);
        }
    }
}
