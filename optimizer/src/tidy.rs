//! Removes what other passes leave behind: parameters that merge nothing, unused values, and needless jumps.
//!
//! ```text
//! b0: jump b1(v0)                    b0: return v0
//! b1(v1): v2 = neg v1; return v1  =>
//! ```

use cranelift_entity::SecondaryMap;
use lanner_ir::analysis::Cfg;
use lanner_ir::{Block, Flow, Function, Op, Renames, Value};

pub fn run(f: &mut Function) {
    let cfg = Cfg::new(f);
    remove_trivial_params(f, &cfg);
    remove_unused(f, &cfg);
    merge_blocks(f, &cfg);
}

/// A parameter that only ever receives one value, or itself, is that value.
pub fn remove_trivial_params(f: &mut Function, cfg: &Cfg) {
    let mut renames = Renames::default();
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for &block in &cfg.order[1..] {
            retain_params(f, cfg, block, |f, index, param| {
                let incoming = cfg.predecessors(block).iter().map(|edge| renames.get(edge.of(f).args[index]));
                let mut others = incoming.filter(|&value| value != param);
                let Some(only) = others.next().filter(|&first| others.all(|it| it == first)) else { return true };
                renames.set(param, only);
                changed = true;
                false
            });
        }
    }
    f.rename(&renames);
}

fn retain_params(f: &mut Function, cfg: &Cfg, block: Block, mut keep: impl FnMut(&Function, usize, Value) -> bool) {
    for index in (0..f[block].params.len()).rev() {
        if !keep(f, index, f[block].params[index]) {
            f[block].params.remove(index);
            for edge in cfg.predecessors(block) {
                edge.of_mut(f).args.remove(index);
            }
        }
    }
}

fn remove_unused(f: &mut Function, cfg: &Cfg) {
    let mut owners = SecondaryMap::new();
    let mut work = Vec::new();
    for &block in &cfg.order {
        f[block].params.iter().enumerate().for_each(|(index, &param)| owners[param] = Some((block, index)));
        work.extend(f[block].insts.iter().filter(|&&value| f[value].op.effects().required));
        work.extend(&f[block].end.args);
    }
    let mut used = SecondaryMap::<Value, bool>::new();
    while let Some(value) = work.pop() {
        if std::mem::replace(&mut used[value], true) {
            continue;
        }
        match owners[value] {
            Some((block, index)) => work.extend(cfg.predecessors(block).iter().map(|edge| edge.of(f).args[index])),
            None => work.extend(&f[value].args),
        }
    }
    for &block in &cfg.order {
        f[block].insts.retain(|&value| used[value]);
        if block != f.entry {
            retain_params(f, cfg, block, |_, _, param| used[param]);
        }
    }
}

fn merge_blocks(f: &mut Function, cfg: &Cfg) {
    for &block in &cfg.order {
        while f[block].end.flow == Flow::Jump {
            let next = f[block].end.edges[0].target;
            if cfg.predecessors(next).len() != 1 {
                break;
            }
            let absorbed = std::mem::take(&mut f[next]);
            f[block].insts.extend(absorbed.insts);
            f[block].end = absorbed.end;
        }
    }
}

/// Whether the block holds an instruction for which `test` holds.
pub fn has(f: &Function, block: Block, test: impl Fn(&Op) -> bool) -> bool {
    f[block].insts.iter().any(|&value| test(&f[value].op))
}
