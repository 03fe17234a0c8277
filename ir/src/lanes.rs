//! Values in lanes. `load_lanes` reads several neighbouring elements, and an operation with such an operand works on each
//! lane by itself, where its other operands are the same in all. The type of such a value is that of one lane. It stays in
//! its block, and only `first_lane` leads back to a plain value.

use hashbrown::HashMap;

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

/// The block's values that are in lanes, each with their number. The error is an instruction that misuses one.
pub fn in_block(f: &Function, block: Block) -> Result<HashMap<Value, u8>, Value> {
    let mut counts = HashMap::new();
    for &value in &f[block].insts {
        let inst = &f[value];
        let mut of_operands = inst.args.iter().filter_map(|arg| counts.get(arg).copied());
        let first = of_operands.next();
        let agree = of_operands.all(|other| Some(other) == first);
        match (inst.op, first) {
            (Op::LoadLanes(_, count), None) => drop(counts.insert(value, count)),
            (_, None) => {}
            (Op::FirstLane(count), _) if first == Some(count) => {}
            (_, Some(count)) if agree && has_lane_form(f, inst) => drop(counts.insert(value, count)),
            _ => return Err(value),
        }
    }
    Ok(counts)
}
