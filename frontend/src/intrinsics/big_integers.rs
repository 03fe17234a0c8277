//! `BigInteger`'s multiplications. Their callers have checked the lengths, and made the result's array.

use lanner_ir::{Binary, Routine, Type, Value};
use lanner_metadata::Kind;

use super::{Expansion, Outcome};

impl Expansion<'_, '_, '_> {
    pub(super) fn big_integer(&mut self, name: &str) -> Option<Outcome> {
        let mut args = self.args.to_vec();
        let (routine, result) = match name {
            "implMultiplyToLen" => (Routine::Multiply, Some(args[4])),
            "implSquareToLen" => (Routine::Square, Some(args[2])),
            "implMontgomeryMultiply" => (Routine::MontgomeryMultiply, Some(args[5])),
            "implMontgomerySquare" => (Routine::MontgomerySquare, Some(args[4])),
            "implMulAdd" => {
                // The routine counts from the start.
                let out = self.non_null(args[0]);
                let length = self.e.length(out);
                args[2] = self.e.binary(Binary::Sub, length, args[2]);
                (Routine::MultiplyAdd, None)
            }
            _ => return None,
        };
        let expand =
            |arg: Value| if self.e.f[arg].ty == Type::Ref { self.start(arg, Kind::Int).to_vec() } else { vec![arg] };
        let operands: Vec<_> = args.into_iter().flat_map(expand).collect();
        let outcome = self.routine(routine, &[&operands])?;
        Some(result.map_or(outcome, Outcome::Value))
    }
}
