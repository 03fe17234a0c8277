//! Method descriptors.

use crate::Kind;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Signature {
    pub parameters: Vec<Kind>,
    /// None for `void`.
    pub result: Option<Kind>,
}

impl Signature {
    /// The VM has already checked the descriptor's form.
    pub fn parse(descriptor: &str) -> Signature {
        let mut rest = descriptor.bytes().skip(1);
        let parameters = std::iter::from_fn(|| next_kind(&mut rest)).collect();
        Signature { parameters, result: next_kind(&mut rest) }
    }
}

/// None at `)`, `V` and the end.
fn next_kind(text: &mut impl Iterator<Item = u8>) -> Option<Kind> {
    Some(match text.next()? {
        b'Z' => Kind::Boolean,
        b'B' => Kind::Byte,
        b'C' => Kind::Char,
        b'S' => Kind::Short,
        b'I' => Kind::Int,
        b'J' => Kind::Long,
        b'F' => Kind::Float,
        b'D' => Kind::Double,
        b'L' => text.find(|&c| c == b';').map(|_| Kind::Reference)?,
        b'[' => next_kind(text).map(|_| Kind::Reference)?,
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parses_arrays_and_class_names_with_brackets() {
        let signature = Signature::parse("(I[[JLa)b;[La;D)Z");
        assert_eq!(signature.parameters, [Kind::Int, Kind::Reference, Kind::Reference, Kind::Reference, Kind::Double]);
        assert_eq!(signature.result, Some(Kind::Boolean));
        assert_eq!(Signature::parse("()V"), Signature { parameters: vec![], result: None });
    }
}
