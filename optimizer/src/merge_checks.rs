//! Replaces a block's bounds checks of neighbouring indices by checks of the lowest and the highest, at the first one's
//! place. The accesses then share one base, so LLVM sees that they are neighbours. Needs `range-checks` to have taken
//! those that it can.
//!
//! ```text
//! guard (below i, n); load a, i                  guard (below i, n); guard (below i + 2, n)
//! guard (below i + 1, n); load a, i + 1    =>    load a, (long) i; load a, (long) i + 1
//! guard (below i + 2, n); load a, i + 2          load a, (long) i + 2
//! ```

use std::collections::BTreeMap;

use hashbrown::HashMap;
use lanner_ir::{Binary, Block, Builder, Cond, Exit, Function, Op, Place, Type, Value};
use lanner_profile::Reason;

use crate::Context;
use crate::loops::split_constant;

const EXIT: Exit = Exit { reason: Reason::MergedBounds, speculative: true };

struct Check {
    guard: Value,
    index: Value,
    offset: i64,
}

/// What the checks of a group have in common. Constant indices have no base.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct GroupKey {
    base: Option<Value>,
    length: Value,
}

pub fn run(f: &mut Function, cx: &Context) {
    for &block in &f.cfg().order {
        let mut groups = groups(f, block);
        groups.retain(|key, checks| {
            let frame = f.state(f[checks[0].guard].args[1]).frame;
            let needed = if key.base.is_some() { 2 } else { 1 };
            checks.len() > needed && cx.meta.may_speculate(frame.method, frame.bci, EXIT.reason)
        });
        if !groups.is_empty() {
            rewrite(f, block, &groups);
        }
    }
}

fn groups(f: &Function, block: Block) -> BTreeMap<GroupKey, Vec<Check>> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for &guard in &f[block].insts {
        if f[guard].op != Op::Guard(Exit { reason: Reason::BoundsCheck, speculative: true }) {
            continue;
        }
        let condition = &f[f[guard].args[0]];
        let (Op::Compare(Cond::Below), &[index, length]) = (condition.op, &condition.args[..]) else { continue };
        // The argument below needs a length that is not negative.
        let is_length = f[length].op == Op::ArrayLength || f.as_integer(length).is_some_and(|number| number >= 0);
        if f[index].ty != Type::Int || !is_length {
            continue;
        }
        let (base, offset) = match f.as_integer(index) {
            Some(..0) => continue,
            Some(constant) => (None, constant),
            None => {
                let (base, offset) = split_constant(f, index);
                (Some(base), offset)
            }
        };
        groups.entry(GroupKey { base, length }).or_default().push(Check { guard, index, offset });
    }
    groups
}

fn rewrite(f: &mut Function, block: Block, groups: &BTreeMap<GroupKey, Vec<Check>>) {
    let keys: HashMap<Value, GroupKey> =
        groups.iter().flat_map(|(&key, checks)| checks.iter().map(move |check| (check.guard, key))).collect();
    let mut wide_indices = HashMap::new();
    for value in std::mem::take(f.insts_mut(block)) {
        if let Some(key) = keys.get(&value) {
            if groups[key][0].guard == value {
                f.here = f.position(value);
                check_extremes(&mut Builder::at_end(f, block), key, &groups[key], &mut wide_indices);
            }
            continue;
        }
        if matches!(f[value].op, Op::Load(access) | Op::Store(access) if access.place == Place::Element)
            && let Some(&wide) = wide_indices.get(&f[value].args[1])
        {
            f.set_operand(value, 1, wide);
        }
        f.insts_mut(block).push(value);
    }
    f.here = None;
}

/// If the lowest index is in bounds and the highest has wrapped around, the highest is negative. So if both are in
/// bounds, all between them are.
fn check_extremes(b: &mut Builder, key: &GroupKey, checks: &[Check], wide_indices: &mut HashMap<Value, Value>) {
    let state = b.f[checks[0].guard].args[1];
    let offsets = checks.iter().map(|check| check.offset);
    let (lowest, highest) = (offsets.clone().fold(i64::MAX, i64::min), offsets.fold(i64::MIN, i64::max));
    let require = |b: &mut Builder, offset: i64| {
        let offset = b.int(offset as i32);
        let index = key.base.map_or(offset, |base| b.binary(Binary::Add, base, offset));
        let is_inside = b.compare(Cond::Below, index, key.length);
        b.guard(is_inside, EXIT, state);
        index
    };
    require(b, highest);
    if key.base.is_none() {
        return;
    }
    let first = require(b, lowest);
    let first = b.convert(first, Type::Long);
    for check in checks {
        let distance = b.long(check.offset - lowest);
        wide_indices.insert(check.index, b.binary(Binary::AddNoWrap, first, distance));
    }
}
