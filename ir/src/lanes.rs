//! Values in lanes. `load_lanes` and `pack` make one, and an operation with such an operand works on each lane by itself,
//! where its other operands are the same in all. Its type is that of one lane. A parameter is in lanes if its arguments
//! are. Only `first_lane`, `lane` and `lane_sum` lead back to a plain value, so no state holds one.

use hashbrown::HashMap;

use crate::analysis::Cfg;
use crate::{Binary, Block, Function, Inst, Op, Type, Unary, Value};

/// Whether the instruction can work on lanes. None of these can fail, so a lane may hold anything.
pub fn has_lane_form(f: &Function, inst: &Inst) -> bool {
    use Binary::*;
    if inst.args.iter().any(|&arg| f[arg].ty == Type::Ref) {
        return false;
    }
    match inst.op {
        Op::Unary(Unary::Convert) => inst.ty.is_float() || !f[inst.args[0]].ty.is_float(),
        Op::Unary(Unary::Neg | Unary::Not | Unary::Abs | Unary::Sqrt | Unary::Bitcast | Unary::BitCount) => true,
        Op::Unary(Unary::ToByte | Unary::ToShort | Unary::ToChar) => true,
        Op::Binary(Add | Sub | Mul | And | Or | Xor | Shl | Shr | Ushr | Min | Max) => true,
        Op::Binary(Div) => inst.ty.is_float(),
        Op::Compare(_) | Op::Select => true,
        _ => false,
    }
}

/// The values that are in lanes, each with their number. The error is a block that misuses one.
pub fn counts(f: &Function, cfg: &Cfg) -> Result<HashMap<Value, u8>, Block> {
    let mut counts = HashMap::new();
    let makes_lanes = |&value: &Value| matches!(f[value].op, Op::LoadLanes(..) | Op::Pack | Op::Lane(_) | Op::LaneSum);
    if !cfg.order.iter().flat_map(|&block| &f[block].insts).any(makes_lanes) {
        return Ok(counts);
    }
    for &block in &cfg.order {
        // The first way in comes from an earlier block.
        if let Some(edge) = cfg.predecessors(block).first() {
            for (&param, arg) in f[block].params.iter().zip(&edge.of(f).args) {
                counts.extend(counts.get(arg).map(|&count| (param, count)));
            }
        }
        for &value in &f[block].insts {
            let count = count_of(f, &counts, &f[value]).ok_or(block)?;
            counts.extend(count.map(|count| (value, count)));
        }
    }
    for &block in &cfg.order {
        let end = &f[block].end;
        let mut passed = end.edges.iter().flat_map(|edge| f[edge.target].params.iter().zip(&edge.args));
        let agree = passed.all(|(param, arg)| counts.get(param) == counts.get(arg));
        if !agree || end.args.iter().any(|operand| counts.contains_key(operand)) {
            return Err(block);
        }
    }
    Ok(counts)
}

/// The lanes of the instruction's value, if it has any. None if it cannot take those of its operands.
fn count_of(f: &Function, counts: &HashMap<Value, u8>, inst: &Inst) -> Option<Option<u8>> {
    let mut of_operands = inst.args.iter().filter_map(|arg| counts.get(arg).copied());
    let Some(count) = of_operands.next() else {
        return match inst.op {
            Op::LoadLanes(_, count) => Some(Some(count)),
            Op::Pack => Some(Some(inst.args.len() as u8)),
            Op::Lane(_) | Op::LaneSum => None,
            _ => Some(None),
        };
    };
    match inst.op {
        Op::FirstLane(wanted) => (wanted == count).then_some(None),
        Op::Lane(lane) => (lane < count).then_some(None),
        Op::LaneSum => Some(None),
        _ => (has_lane_form(f, inst) && of_operands.all(|other| other == count)).then_some(Some(count)),
    }
}
