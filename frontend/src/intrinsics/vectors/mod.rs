//! The Vector API, all of which goes through the methods of `VectorSupport`.
//!
//! Each takes the operation, the classes and the number of lanes, which inlining makes constants, and a lambda that
//! does the work in Java. An expansion unboxes its operands and boxes its result, and the optimizer removes the boxes.
//! The JDK has already checked bounds, divisors and species.

mod arithmetic;
mod masks;
mod memory;
mod moves;
mod species;

use lanner_ir::Op;
use lanner_metadata::{MethodId, Symbols};

use super::{Expansion, Outcome};

const PACKAGE: &str = "jdk.incubator.vector.";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VectorApiOp {
    /// A scalar in every lane, or a mask from its bits.
    FromBits,
    /// The mask of the lanes whose index is below a limit.
    LanesBelowLimit,
    AddIndex,
    Extract,
    Insert,
    /// With one, two or three vectors.
    Lanewise,
    /// By one count for all lanes.
    Shift,
    /// A function of the JDK's library for vectors.
    Library,
    Compare,
    Blend,
    Reduce,
    TestMask,
    ReduceMask,
    Convert,
    Rearrange,
    SelectFrom,
    SelectFromTwo,
    CompressOrExpand,
    Load,
    LoadMasked,
    Gather,
    Store,
    StoreMasked,
    Scatter,
    /// Returns its argument.
    Rebox,
}

/// Whether the method is a part of the Vector API.
pub fn is_in_vector_api(symbols: &Symbols, method: MethodId) -> bool {
    symbols.class(symbols.method(method).holder).name.starts_with(PACKAGE)
}

/// Whether the method takes or returns a vector, a species or the like.
pub fn passes_vectors(symbols: &Symbols, method: MethodId) -> bool {
    symbols.method(method).descriptor.contains("Ljdk/incubator/vector/")
}

impl Expansion<'_, '_, '_> {
    pub(super) fn vector_api(&mut self, op: VectorApiOp) -> Option<Outcome> {
        if !self.support.vector_api || !self.may_check() {
            return None;
        }
        // A constant may yet come from a call that is still to be inlined.
        let has_pending_call = self.args.iter().any(|&arg| matches!(self.e.f[arg].op, Op::Call(call) if !call.settled));
        self.with_known_species(op).or_else(|| if has_pending_call { Some(Outcome::Later) } else { self.wait() })
    }

    fn with_known_species(&mut self, op: VectorApiOp) -> Option<Outcome> {
        Some(Outcome::Value(match op {
            VectorApiOp::FromBits => self.vector_from_bits()?,
            VectorApiOp::LanesBelowLimit => self.lanes_below_limit()?,
            VectorApiOp::AddIndex => self.add_index()?,
            VectorApiOp::Extract => self.extract_lane()?,
            VectorApiOp::Insert => self.insert_lane()?,
            VectorApiOp::Lanewise => self.lanewise()?,
            VectorApiOp::Shift => self.shift_lanes()?,
            VectorApiOp::Library => self.library_function()?,
            VectorApiOp::Compare => self.compare_lanes()?,
            VectorApiOp::Blend => self.blend()?,
            VectorApiOp::Reduce => self.reduce_lanes()?,
            VectorApiOp::TestMask => self.test_mask()?,
            VectorApiOp::ReduceMask => self.reduce_mask()?,
            VectorApiOp::Convert => self.convert_vector()?,
            VectorApiOp::Rearrange => self.rearrange()?,
            VectorApiOp::SelectFrom => self.select_from()?,
            VectorApiOp::SelectFromTwo => self.select_from_two()?,
            VectorApiOp::CompressOrExpand => self.compress_or_expand()?,
            VectorApiOp::Load => self.load_vector()?,
            VectorApiOp::LoadMasked => self.load_masked()?,
            VectorApiOp::Gather => self.gather()?,
            VectorApiOp::Store => return self.store_vector(),
            VectorApiOp::StoreMasked => return self.store_masked(),
            VectorApiOp::Scatter => return self.scatter(),
            VectorApiOp::Rebox => *self.args.first()?,
        }))
    }
}
