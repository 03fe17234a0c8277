//! Pairs each `lock` with its `unlock`s. Where paths merge, the locks that they hold at one depth are one monitor.

use hashbrown::HashMap;
use lanner_ir::{Block, Function, Op, Value};
use petgraph::unionfind::UnionFind;

/// An index in [`Monitors::locks`].
pub type Monitor = usize;

/// It leaves out the monitors that an on-stack replacement starts with, which are the outermost.
pub struct Monitors {
    locks: Vec<Lock>,
    numbers: HashMap<Value, usize>,
    /// For each lock, the one that stands for its monitor.
    monitors: Vec<Monitor>,
    /// Locks, outermost first.
    at_start: HashMap<Block, Vec<usize>>,
}

struct Lock {
    value: Value,
    /// The locks that are held there, outermost first.
    outer: Vec<usize>,
}

impl Monitors {
    /// None if there are no locks, or if they cannot be paired or marked.
    pub fn find(f: &Function) -> Option<Monitors> {
        let (mut locks, mut numbers) = (Vec::new(), HashMap::new());
        let mut at_start: HashMap<Block, Vec<usize>> = HashMap::new();
        let mut merged = Vec::new();
        for &block in &f.cfg().order {
            let mut held = at_start.get(&block).cloned().unwrap_or_default();
            for &value in &f[block].insts {
                match f[value].op {
                    Op::Lock => {
                        numbers.insert(value, locks.len());
                        locks.push(Lock { value, outer: held.clone() });
                        held.push(locks.len() - 1);
                    }
                    Op::Unlock => drop(held.pop()),
                    Op::State(_) if f.state(value).locks.len() > u32::BITS as usize => return None,
                    _ => {}
                }
            }
            for edge in &f[block].end.edges {
                let known = at_start.entry(edge.target).or_insert_with(|| held.clone());
                // One path has released a monitor that the function started with, and has taken it again.
                if known.len() != held.len() {
                    return None;
                }
                merged.extend(known.iter().copied().zip(held.iter().copied()));
            }
        }
        let mut same = UnionFind::new(locks.len());
        for (first, second) in merged {
            same.union(first, second);
        }
        (!locks.is_empty()).then(|| Monitors { locks, numbers, monitors: same.into_labeling(), at_start })
    }

    pub fn of(&self, lock: Value) -> Monitor {
        self.monitors[self.numbers[&lock]]
    }

    pub fn at_start(&self, block: Block) -> Vec<Monitor> {
        self.at_start.get(&block).into_iter().flatten().map(|&lock| self.monitors[lock]).collect()
    }

    /// Each monitor that only one `lock` takes: that lock, and the like ones that are held there, outermost first.
    pub fn taken_at_one_place(&self) -> Vec<(Monitor, Value, Vec<Value>)> {
        let mut places = vec![0; self.locks.len()];
        for &monitor in &self.monitors {
            places[monitor] += 1;
        }
        let is_alone = |&lock: &usize| places[self.monitors[lock]] == 1;
        let with_outer = |lock: usize| {
            let outer = self.locks[lock].outer.iter().copied().filter(is_alone);
            (self.monitors[lock], self.locks[lock].value, outer.map(|outer| self.locks[outer].value).collect())
        };
        (0..self.locks.len()).filter(is_alone).map(with_outer).collect()
    }
}
