//! Checks that no object's address is held as an integer across a safepoint, where the collector would not update it.

use hashbrown::HashSet;
use inkwell::values::FunctionValue;
use llvm_sys::LLVMOpcode::*;
use llvm_sys::prelude::LLVMValueRef;

use crate::listing::{Block, Instruction, read};
use crate::{Error, Result};

/// Before the statepoints exist, no such integer may exist at all: LLVM would reuse it freely.
pub fn check_no_addresses(function: FunctionValue) -> Result<()> {
    let converts = read(function).iter().flat_map(|block| &block.instructions).any(|it| it.converts);
    if converts { Err(Error::Llvm("it turned a reference into an integer".into())) } else { Ok(()) }
}

/// After the helpers that handle addresses have been inlined.
pub fn check_addresses_end_at_safepoints(function: FunctionValue) -> Result<()> {
    let blocks = read(function);
    let raw = raw_addresses(&blocks);
    let mut live_in = vec![HashSet::new(); blocks.len()];
    let index: hashbrown::HashMap<_, _> = blocks.iter().map(|block| block.handle).zip(0..).collect();
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for (at, block) in blocks.iter().enumerate().rev() {
            let mut live = HashSet::new();
            for next in block.successors.iter().map(|it| index[it]) {
                let phis = blocks[next].instructions.iter().flat_map(|it| it.sources.iter().zip(&it.operands));
                live.extend(phis.filter(|it| *it.0 == block.handle && raw.contains(it.1)).map(|it| *it.1));
                live.extend(live_in[next].iter().copied());
            }
            for instruction in block.instructions.iter().rev() {
                live.remove(&instruction.value);
                if instruction.is_safepoint && !live.is_empty() {
                    return Err(Error::Llvm("a raw address lives over a safepoint".into()));
                }
                live.extend(
                    instruction.operands.iter().filter(|it| instruction.opcode != LLVMPHI && raw.contains(*it)),
                );
            }
            changed |= live.len() != live_in[at].len();
            live_in[at] = live;
        }
    }
    Ok(())
}

/// The integers that are computed from a reference, or that one is computed from.
fn raw_addresses(blocks: &[Block]) -> HashSet<LLVMValueRef> {
    let all: Vec<_> = blocks.iter().flat_map(|block| &block.instructions).collect();
    let defined: HashSet<_> = all.iter().map(|it| it.value).collect();
    let seed =
        |it: &&Instruction| it.converts.then(|| if it.opcode == LLVMPtrToInt { it.value } else { it.operands[0] });
    let mut raw: HashSet<_> = all.iter().filter_map(seed).filter(|it| defined.contains(it)).collect();
    let mut count = 0;
    while std::mem::replace(&mut count, raw.len()) != raw.len() {
        for instruction in &all {
            let carried = match instruction.opcode {
                LLVMShl | LLVMLShr | LLVMZExt | LLVMTrunc | LLVMFreeze => &instruction.operands[..1],
                LLVMSelect => &instruction.operands[1..],
                LLVMPHI => &instruction.operands[..],
                _ => continue,
            };
            if raw.contains(&instruction.value) || carried.iter().any(|it| raw.contains(it)) {
                raw.extend(carried.iter().chain([&instruction.value]).filter(|it| defined.contains(*it)));
            }
        }
    }
    raw
}

#[cfg(test)]
mod tests {
    use inkwell::context::Context;

    use super::*;

    #[test]
    fn an_address_may_be_used_only_before_the_next_safepoint() {
        let context = Context::create();
        let module = crate::parse_module(&context, include_str!("test_inputs/addresses.ll")).unwrap();
        let used_before = module.get_function("used_before").unwrap();
        let used_after = module.get_function("used_after").unwrap();
        assert!(check_no_addresses(used_before).is_err());
        assert!(check_no_addresses(used_after).is_err());
        assert!(check_addresses_end_at_safepoints(used_before).is_ok());
        assert!(check_addresses_end_at_safepoints(used_after).is_err());
    }
}
