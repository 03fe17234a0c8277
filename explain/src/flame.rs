//! Turns sampled stacks into the tree of a flame graph.

use std::collections::BTreeMap;

use hashbrown::HashMap;
use lanner_sampler::{CodeKind, Place, Profile};
use serde::Serialize;

use crate::JavaName;

/// A frame with a smaller share of the samples would be under a pixel wide.
const MIN_SHARE: f64 = 0.0005;

/// Whose code ran. `page/flame.js` has the names and colours, in this order.
#[derive(Clone, Copy)]
enum Runner {
    Lanner,
    C2,
    C1,
    Interpreter,
    Native,
    Vm,
    Collector,
    Compiler,
}

/// The samples of each `Runner`.
type Samples = [u64; Runner::Compiler as usize + 1];

#[derive(Serialize)]
pub struct Flame {
    /// Each frame comes ahead of its callees. The first stands for all samples, and counts them by where they fell.
    frames: Vec<Frame>,
    names: Vec<Name>,
}

#[derive(Serialize)]
struct Frame {
    depth: usize,
    /// An index into `Flame::names`.
    name: usize,
    /// By the code of this frame.
    samples: Samples,
}

#[derive(Serialize)]
struct Name {
    /// As the JVM has it.
    key: String,
    label: String,
    full: String,
}

#[derive(Default)]
struct Node<'a> {
    samples: Samples,
    callees: BTreeMap<&'a str, usize>,
}

impl Flame {
    pub fn new(profile: &Profile) -> Flame {
        let nodes = call_tree(profile);
        let min_samples = MIN_SHARE * nodes[0].samples.iter().sum::<u64>() as f64;
        let mut flame = Flame { frames: Vec::new(), names: Vec::new() };
        let mut numbers = HashMap::new();
        let mut work = vec![("all samples", 0, 0)];
        while let Some((key, node, depth)) = work.pop() {
            let Node { samples, callees } = &nodes[node];
            if (samples.iter().sum::<u64>() as f64) < min_samples {
                continue;
            }
            let name = *numbers.entry(key).or_insert_with(|| {
                let name = JavaName::new(key);
                flame.names.push(Name { key: key.into(), label: name.member().into(), full: name.full() });
                flame.names.len() - 1
            });
            flame.frames.push(Frame { depth, name, samples: *samples });
            work.extend(callees.iter().rev().map(|(&key, &callee)| (key, callee, depth + 1)));
        }
        flame
    }
}

/// The first node is the root.
fn call_tree(profile: &Profile) -> Vec<Node<'_>> {
    let mut nodes = vec![Node::default()];
    for stack in &profile.stacks {
        let mut path = Vec::new();
        for frame in stack.frames.iter().rev() {
            path.extend(profile.methods.get(frame.method as usize).map(|name| (name.as_str(), runner(frame.code))));
        }
        match stack.place {
            Place::Java => {}
            Place::Vm => path.push(("[the VM]", Runner::Vm)),
            Place::Native => path.push(("[native code]", Runner::Native)),
            Place::Collector => path.push(("[the collector]", Runner::Collector)),
            Place::Compiler => path.push(("[HotSpot's compilers]", Runner::Compiler)),
        }
        let Some(&(_, innermost)) = path.last() else { continue };
        nodes[0].samples[innermost as usize] += u64::from(stack.count);
        let mut node = 0;
        for (name, runner) in path {
            let next = nodes.len();
            node = *nodes[node].callees.entry(name).or_insert(next);
            if node == next {
                nodes.push(Node::default());
            }
            nodes[node].samples[runner as usize] += u64::from(stack.count);
        }
    }
    nodes
}

fn runner(code: CodeKind) -> Runner {
    match code {
        CodeKind::Lanner => Runner::Lanner,
        CodeKind::C2 | CodeKind::C2Loop => Runner::C2,
        CodeKind::C1 => Runner::C1,
        CodeKind::Interpreter => Runner::Interpreter,
        CodeKind::Wrapper => Runner::Native,
    }
}

#[cfg(test)]
mod tests {
    use lanner_sampler::Stack;

    use super::*;

    #[test]
    fn a_frame_counts_its_samples_by_whose_code_it_was() {
        let frame = |method, code| lanner_sampler::Frame { method, is_inlined: false, code };
        let main = frame(0, CodeKind::Interpreter);
        let stacks = vec![
            Stack { count: 6000, place: Place::Java, frames: vec![frame(1, CodeKind::Lanner), main] },
            Stack { count: 3000, place: Place::Java, frames: vec![frame(1, CodeKind::C2Loop), main] },
            Stack { count: 1000, place: Place::Collector, frames: Vec::new() },
            Stack { count: 1, place: Place::Native, frames: vec![main] },
        ];
        let flame = Flame::new(&Profile { methods: vec!["p.A.main()V".into(), "p.A.f()V".into()], stacks, lost: 0 });
        let shown: Vec<_> =
            flame.frames.iter().map(|frame| (frame.depth, &*flame.names[frame.name].label, frame.samples)).collect();
        let expected = [
            (0, "all samples", [6000, 3000, 0, 0, 1, 0, 1000, 0]),
            (1, "[the collector]", [0, 0, 0, 0, 0, 0, 1000, 0]),
            (1, "A.main", [0, 0, 0, 9001, 0, 0, 0, 0]),
            (2, "A.f", [6000, 3000, 0, 0, 0, 0, 0, 0]),
        ];
        assert_eq!(shown, expected);
    }
}
