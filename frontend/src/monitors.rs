//! How many monitors the bytecode holds at each block. All paths must agree, also those that never ran, since the
//! interpreter may take them before it enters compiled code.

use crate::Unparsable;
use crate::bytecode::Bytecode;
use crate::flow::Flow;

/// None for a block that nothing reaches. A synchronized method's own monitor is not counted.
pub fn depths(flow: &Flow) -> Result<Vec<Option<usize>>, Unparsable> {
    let mut depths = vec![None; flow.blocks.len()];
    let mut work = vec![(0, 0_usize)];
    while let Some((block, mut depth)) = work.pop() {
        match depths[block].replace(depth) {
            Some(known) if known == depth => continue,
            Some(_) => return Err(Unparsable::UnbalancedMonitors),
            None => {}
        }
        let data = &flow.blocks[block];
        for instruction in flow.code(block) {
            if instruction.can_throw() {
                work.extend(data.handlers.iter().map(|&handler| (handler, depth)));
            }
            match instruction.code {
                Bytecode::MonitorEnter => depth += 1,
                Bytecode::MonitorExit => depth = depth.checked_sub(1).ok_or(Unparsable::UnbalancedMonitors)?,
                Bytecode::Return { .. } if depth > 0 => return Err(Unparsable::UnbalancedMonitors),
                _ => {}
            }
        }
        work.extend(data.successors.iter().map(|&next| (next, depth)));
    }
    Ok(depths)
}
