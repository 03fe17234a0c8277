//! Checks the rules that the collector and the VM rely on, for `--stress verify`:
//!
//! 1. A weak referent is loaded only with its barrier, and in a way that is never merged with another load.
//! 2. An access that followed a scope's liveness check, with nothing between that may miss a close, still does.
//! 3. An object that a reachability fence kept alive at a safepoint is still kept alive there.
//!
//! The last two compare a function with what it was before a pass, so that pass must keep the names of values.

use std::collections::{BTreeMap, BTreeSet};

use cranelift_entity::SecondaryMap;
use lanner_ir::analysis::Cfg;
use lanner_ir::{Access, Barrier, Block, Fence, Function, Op, Order, Place, Value, VerifyError, scopes};
use lanner_metadata::Symbols;

pub fn verify_referents(f: &Function, symbols: &Symbols) -> Result<(), VerifyError> {
    for &block in &f.cfg().order {
        for &value in &f[block].insts {
            let Op::Load(access @ Access { place: Place::Field(field), .. }) = f[value].op else { continue };
            // No other field of that class is declared as an `Object`.
            let is_referent = symbols.class(field.holder).name == "java.lang.ref.Reference"
                && field.class.is_some_and(|class| symbols.class(class).name == "java.lang.Object");
            if is_referent && (access.barrier == Barrier::Usual || access.order == Order::Plain) {
                let problem = format!("{value} loads a referent that may outlive a safepoint without its barrier");
                return Err(VerifyError { block, problem });
            }
        }
    }
    Ok(())
}

/// What holds in a function, and must still hold after a pass that moves code.
pub struct Guarantees {
    /// The accesses that may be off the heap, and that have a valid liveness check on every path to them.
    checked_accesses: BTreeSet<Value>,
    /// Each safepoint, with each object that a later fence keeps alive there.
    kept_alive: BTreeSet<(Value, Value)>,
}

impl Guarantees {
    pub fn of(f: &Function, symbols: &Symbols) -> Guarantees {
        let cfg = f.cfg();
        Guarantees { checked_accesses: checked_accesses(f, &cfg, symbols), kept_alive: kept_alive(f, &cfg) }
    }

    pub fn verify_kept(&self, f: &Function, symbols: &Symbols) -> Result<(), VerifyError> {
        let now = Guarantees::of(f, symbols);
        let lost: BTreeMap<_, _> = self.kept_alive.difference(&now.kept_alive).copied().collect();
        for &block in &f.cfg().order {
            for &value in &f[block].insts {
                if self.checked_accesses.contains(&value) && !now.checked_accesses.contains(&value) {
                    let problem = format!("a scope may now be closed between its liveness check and {value}");
                    return Err(VerifyError { block, problem });
                }
                if let Some(object) = lost.get(&value) {
                    let problem = format!("no reachability fence keeps {object} alive at {value} any more");
                    return Err(VerifyError { block, problem });
                }
            }
        }
        Ok(())
    }
}

fn checked_accesses(f: &Function, cfg: &Cfg, symbols: &Symbols) -> BTreeSet<Value> {
    let mut checked_at_end = SecondaryMap::<Block, bool>::with_default(true);
    loop {
        let (mut accesses, mut changed) = (BTreeSet::new(), false);
        for &block in &cfg.order {
            let mut is_checked =
                block != f.entry && cfg.predecessors(block).iter().all(|edge| checked_at_end[edge.from]);
            for &value in &f[block].insts {
                match f[value].op {
                    op if scopes::is_liveness_check(&op) => is_checked = true,
                    Op::Load(access) | Op::Store(access) | Op::Atomic(_, access) => {
                        if is_checked && access.place.may_fault() {
                            accesses.insert(value);
                        }
                    }
                    _ => is_checked &= !scopes::may_miss_close(f, symbols, value),
                }
            }
            changed |= checked_at_end[block] != is_checked;
            checked_at_end[block] = is_checked;
        }
        if !changed {
            return accesses;
        }
    }
}

/// A liveness analysis in which only fences count as uses.
fn kept_alive(f: &Function, cfg: &Cfg) -> BTreeSet<(Value, Value)> {
    let mut live_at_start = SecondaryMap::<Block, BTreeSet<Value>>::new();
    let (mut kept, mut changed) = (BTreeSet::new(), true);
    while std::mem::take(&mut changed) {
        for &block in cfg.order.iter().rev() {
            let mut live = BTreeSet::new();
            for edge in &f[block].end.edges {
                for &object in &live_at_start[edge.target] {
                    let param = f[edge.target].params.iter().position(|&param| param == object);
                    live.insert(param.map_or(object, |index| edge.args[index]));
                }
            }
            live.retain(|&object| f.as_const(object).is_none());
            for &value in f[block].insts.iter().rev() {
                let inst = &f[value];
                live.remove(&value);
                if inst.op.effects().safepoint {
                    kept.extend(live.iter().map(|&object| (value, object)));
                } else if inst.op == Op::Fence(Fence::Reachability) && f.as_const(inst.args[0]).is_none() {
                    live.insert(inst.args[0]);
                }
            }
            changed |= live != live_at_start[block];
            live_at_start[block] = live;
        }
    }
    kept
}

#[cfg(test)]
mod tests {
    use lanner_ir::text::parse;

    use super::*;
    use crate::samples::symbols;

    #[test]
    fn a_referent_needs_its_barrier() {
        let verify = |access| {
            let f = parse(&format!("b0(v0: ref):\n v1 = ref load<reference field {access}> v0\n return v1")).unwrap();
            verify_referents(&f, &symbols())
        };
        assert_eq!(verify("c1 12 mutable c0 opaque keep_alive"), Ok(()));
        assert_eq!(verify("c1 16 mutable c1"), Ok(()));
        assert!(verify("c1 12 mutable c0 opaque").unwrap_err().problem.contains("without its barrier"));
        assert!(verify("c1 12 mutable c0 keep_alive").unwrap_err().problem.contains("without its barrier"));
    }

    /// Hoists the last instruction of a loop, in which `first` comes before it and an access after it.
    fn verify_hoisting(first: &str, hoisted: &str) -> Result<(), VerifyError> {
        let text = format!(
            "b0(v0: ref, v1: bool):\n v2 = state state<m0 0 at 0 0> _\n v3 = state state<m3 0 at 0 0> _\n jump b1\n\
             b1:\n {first}\n {hoisted}\n v5 = int load<int anywhere> null, 8L\n branch v1, b1, b2\nb2:\n return v5"
        );
        let mut f = parse(&text).unwrap();
        let before = Guarantees::of(&f, &symbols());
        let (entry, header) = (f.entry, f[f.entry].end.edges[0].target);
        let moved = f[header].insts.remove(1);
        f[entry].insts.push(moved);
        before.verify_kept(&f, &symbols())
    }

    #[test]
    fn a_liveness_check_may_pass_only_the_polls_outside_of_accesses() {
        let check = "v4 = int load<int field c0 12 scope_state> v0";
        assert_eq!(verify_hoisting("poll v2", check), Ok(()));
        for safepoint in ["v6 = ref new<c0> v2", "poll v3"] {
            assert!(verify_hoisting(safepoint, check).unwrap_err().problem.contains("may now be closed"));
        }
    }

    #[test]
    fn a_fence_may_not_pass_a_safepoint() {
        let fence = "fence<reachability> v0";
        assert_eq!(verify_hoisting("v6 = int neg 1", fence), Ok(()));
        assert!(verify_hoisting("poll v2", fence).unwrap_err().problem.contains("no reachability fence keeps"));
    }
}
