//! HotSpot's Java calling convention, in terms of LLVM's.
//!
//! Java passes integers in rsi, rdx, rcx, r8, r9 and rdi, floats in xmm0 to xmm7, and the rest on the stack in order.

use inkwell::values::BasicValueEnum;
use lanner_ir::Type;
use lanner_llvm_backend::{Codegen, Result};
use lanner_protocol::Location;

use crate::Config;
use crate::site::{Kept, SiteKind};

/// `graalcc`: C's registers, but r14 and r15 are never allocated.
pub const INCOMING: u32 = 107;
/// `preserve_nonecc`: r12 to r15, rdi, rsi, rdx, rcx, r8, r9, r11 and rax. Only rbp survives.
pub const OUTGOING: u32 = 21;
/// `preserve_mostcc`, for slow paths: C's registers for arguments. Every general register but r11 and the result survives.
pub const SLOW_PATH: u32 = 14;
pub const INTEGER_REGISTERS: usize = 6;
const FLOAT_REGISTERS: usize = 8;

const RAX: u8 = 0;
const RBP: u8 = 5;
const R11: u8 = 11;
const R12: u8 = 12;

/// Where the VM finds a value that LLVM has at this place. None if the site overwrites it.
pub fn place_during(site: SiteKind, location: Location) -> Option<Location> {
    match (site.kept_registers(), location) {
        (Kept::All, _) | (_, Location::Register(RBP)) => Some(location),
        (Kept::CalleeSaved, Location::Register(_)) | (_, Location::FloatRegister(_) | Location::Register(R11)) => None,
        (_, Location::Register(RAX)) if matches!(site, SiteKind::Refill(_)) => None,
        // The site parks it there, since r12 must hold the heap base if the interpreter takes over.
        (_, Location::Register(R12)) => Some(Location::Register(R11)),
        _ => Some(location),
    }
}

/// The indices of the arguments in integer registers (in C's order, with gaps), in float registers, and on the stack.
fn assign(are_floats: impl Iterator<Item = bool>) -> (Vec<Option<usize>>, Vec<usize>, Vec<usize>) {
    let (mut integers, mut floats, mut stack) = (Vec::new(), Vec::new(), Vec::new());
    for (index, is_float) in are_floats.enumerate() {
        match is_float {
            true if floats.len() < FLOAT_REGISTERS => floats.push(index),
            false if integers.len() < INTEGER_REGISTERS => integers.push(Some(index)),
            _ => stack.push(index),
        }
    }
    integers.resize(INTEGER_REGISTERS, None);
    integers.rotate_right(1);
    (integers, floats, stack)
}

/// Which Java parameter each of the function's is. None is an unused integer.
pub fn incoming(types: &[Type]) -> Vec<Option<usize>> {
    let (mut order, floats, stack) = assign(types.iter().map(|ty| ty.is_float()));
    if floats.is_empty() && stack.is_empty() {
        order.truncate(order.iter().rposition(Option::is_some).map_or(0, |last| last + 1));
    }
    order.extend(floats.into_iter().map(Some));
    if !stack.is_empty() {
        // The real frame has two words more than LLVM knows of.
        order.extend([None, None].into_iter().chain(stack.into_iter().map(Some)));
    }
    order
}

/// A site's arguments. `result` goes to rax or xmm0.
pub fn outgoing<'ctx>(
    cg: &Codegen<'ctx, '_>,
    config: &Config,
    args: &[BasicValueEnum<'ctx>],
    result: Option<BasicValueEnum<'ctx>>,
) -> Result<Vec<BasicValueEnum<'ctx>>> {
    let (integers, floats, stack) = assign(args.iter().map(|arg| arg.is_float_value()));
    // LLVM cannot reserve r12, so each site gives it its heap base back.
    let mut registers = vec![Some(cg.long(config.heap_base).into()), None, None, None];
    registers.extend(integers.into_iter().map(|index| index.map(|index| args[index])));
    registers.extend([None, result.filter(|ty| !ty.is_float_value())]);
    while stack.is_empty() && registers.last() == Some(&None) {
        registers.pop();
    }
    let word = cg.context.i64_type();
    let mut all = Vec::new();
    for register in registers {
        all.push(match register {
            // C1's code uses all 64 bits of an int's register in places.
            Some(BasicValueEnum::IntValue(int)) => cg.builder.build_int_z_extend_or_bit_cast(int, word, "")?.into(),
            other => other.unwrap_or(word.get_poison().into()),
        });
    }
    all.extend(floats.into_iter().chain(stack).map(|index| args[index]).chain(result.filter(|ty| ty.is_float_value())));
    Ok(all)
}
