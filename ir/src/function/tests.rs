use std::sync::Arc;

use cranelift_entity::EntityRef;

use super::*;
use crate::analysis::EdgeRef;
use crate::text::{parse, print};
use crate::{Binary, Builder, Unary};

const LOOP: &str = "b0(v0: int, v1: bool):\n v2 = int neg v0\n jump b1(v2)\n\
                    b1(v3: int):\n v4 = int add v3, v0\n branch v1, b1(v4) @0.750, b2 @0.250\nb2:\n return v4";

/// The function, and its entry, loop header and exit.
fn sample() -> (Function, [Block; 3]) {
    let f = parse(LOOP).unwrap();
    let blocks = f.cfg().order[..].try_into().unwrap();
    (f, blocks)
}

#[test]
fn analyses_outlive_edits_of_instructions_and_operands() {
    let (mut f, [entry, header, exit]) = sample();
    let (cfg, frequencies) = (f.cfg(), f.frequencies());
    let input = f[entry].params[0];
    let negated = Builder::at_end(&mut f, header).unary(Unary::Neg, input);
    f[negated].op = Op::Unary(Unary::Abs);
    f.edge_args_mut(EdgeRef { from: header, index: 0 })[0] = negated;
    f.terminator_args_mut(exit)[0] = negated;
    f.add_block();
    assert!(Arc::ptr_eq(&cfg, &f.cfg()) && Arc::ptr_eq(&frequencies, &f.frequencies()));
    assert_eq!(f.verify_caches(), Ok(()));
}

#[test]
fn analyses_follow_edits_of_edges() {
    let (mut f, [_, header, exit]) = sample();
    assert_eq!(f.frequencies()[header], 4.0);
    f[header].end.edges[0].probability = 0.5;
    assert_eq!(f.frequencies()[header], 2.0);

    let latch = f.split(header, 0);
    Builder::at_end(&mut f, header).jump(latch, &[]);
    assert_eq!(f.loops().all[0].blocks, [header, latch]);
    assert!(f.dominators().dominates(latch, exit));

    Builder::at_end(&mut f, latch).jump(exit, &[]);
    assert!(f.loops().all.is_empty());
}

#[test]
fn use_lists_follow_moves_removals_and_new_operands() {
    let (mut f, [entry, header, exit]) = sample();
    let (input, negation, sum) = (f[entry].params[0], f[entry].insts[0], f[header].insts[0]);
    let inst_in = |block, inst| User { block, inst: Some(inst) };
    assert_eq!(f.users(input), [inst_in(entry, negation), inst_in(header, sum)]);
    assert_eq!(f.users(sum), [User { block: header, inst: None }, User { block: exit, inst: None }]);

    f.insts_mut(header).clear();
    assert_eq!(f.users(input), [inst_in(entry, negation)]);
    assert_eq!(f.defining_block(sum), None);

    f.insts_mut(exit).push(sum);
    assert_eq!(f.users(input), [inst_in(entry, negation), inst_in(exit, sum)]);

    f[sum].args[1] = negation;
    assert_eq!(f.users(input), [inst_in(entry, negation)]);
    assert_eq!(f.users(negation), [inst_in(exit, sum), User { block: entry, inst: None }]);
}

#[test]
fn renaming_follows_chains_into_instructions_and_edges() {
    let (mut f, [entry, header, _]) = sample();
    let mut renames = Renames::default();
    renames.set(f[header].params[0], f[entry].insts[0]);
    renames.set(f[entry].insts[0], f[entry].params[0]);
    f.rename(&renames);
    let text = print(&f, &Default::default());
    assert!(text.contains("jump b1(v0)") && text.contains("add v0, v0"), "{text}");
}

#[test]
fn only_a_real_change_counts_as_an_edit() {
    let (mut f, [entry, header, _]) = sample();
    let (insts, input) = (f[header].insts.clone(), f[entry].params[0]);
    f.mark_tidy();
    f.set_insts(header, &insts);
    f.retain_insts(header, |_, _| true);
    f.set_operand(insts[0], 1, input);
    f.map_operands(insts[0], |operand| operand);
    f.map_terminator_operands(header, |operand| operand);
    assert!(f.is_tidy());
    assert_eq!(f.verify_if_edited(), Ok(()));

    f.retain_insts(header, |_, _| false);
    assert!(!f.is_tidy());
    assert!(f.verify_if_edited().unwrap_err().problem.contains("does not dominate"));
}

#[test]
fn the_verifier_finds_edits_that_bypass_the_methods() {
    let (mut f, [entry, header, exit]) = sample();
    assert_eq!(f.verify_caches(), Ok(()));
    let (negation, sum) = (f[entry].insts[0], f[header].insts[0]);
    f.values[sum].args[1] = negation;
    assert!(f.verify_caches().unwrap_err().problem.contains("use lists"));
    f.blocks[entry].end = Terminator::jump(exit, &[]);
    assert!(f.verify_caches().unwrap_err().problem.contains("control-flow graph"));
}

/// The edits leave invalid IR, which neither the lists nor the analyses mind.
#[test]
fn caches_stay_true_through_arbitrary_edits() {
    let (mut f, _) = sample();
    let mut seed = 1_u64;
    let mut below = |limit: usize| {
        seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (seed >> 33) as usize % limit
    };
    let mut removed = Vec::new();
    for _ in 0..2000 {
        let block = Block::new(below(f.block_count()));
        let value = Value::new(below(f.value_count()));
        match below(9) {
            0 => drop(Builder::at_end(&mut f, block).binary(Binary::Add, value, value)),
            1 => removed.extend(f.insts_mut(block).pop()),
            2 => f.insts_mut(block).extend(removed.pop()),
            3 => f.map_operands(Value::new(below(f.value_count())), |_| value),
            4 => f.map_terminator_operands(block, |_| value),
            5 => {
                let next = f.split(block, below(f[block].insts.len() + 1));
                let other = Block::new(1 + below(f.block_count() - 1));
                Builder::at_end(&mut f, block).branch(value, 0.5, Edge::to(next, &[]), Edge::to(other, &[value]));
            }
            6 => drop(f.users(value)),
            7 => drop(f.frequencies()),
            _ => assert_eq!(f.verify_caches(), Ok(())),
        }
    }
}
