//! What the compiler decided, in plain words: inlining, loops, allocations and speculations.

use hashbrown::HashMap;
use lanner_ir::Position;
use lanner_metadata::{Assumption, MethodId};
use lanner_optimizer::notes::{CallNote, Notes, Verdict};
use lanner_profile::{Reason, Speculation};
use serde::Serialize;

use crate::llvm;
use crate::places::Places;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Tone {
    Good,
    Bad,
    #[default]
    Plain,
}

#[derive(Debug, Default, PartialEq, Serialize)]
pub struct Row {
    pub place: usize,
    pub subject: String,
    pub verdict: String,
    pub tone: Tone,
    /// In the inlining tree.
    pub depth: usize,
    /// A callee's full name, or a speculation's identity.
    pub key: String,
    /// How often it runs in one call of the method, by the profile.
    pub runs: Option<f32>,
}

/// Depth first, and in bytecode order.
pub fn inlining_tree(notes: &Notes, places: &mut Places) -> Vec<Row> {
    // A callee's calls come right after it, although one bytecode may have several callees.
    let order = |note: &&CallNote| {
        let callees = note.path.iter().skip(1).map(|it| it.method).chain([note.callee]);
        let mut key: Vec<_> = note.path.iter().zip(callees).map(|(at, callee)| (at.bci, Some(callee))).collect();
        if let Some(last) = key.last_mut().filter(|_| note.verdict == Verdict::ByProfile) {
            last.1 = None;
        }
        key
    };
    let mut calls: Vec<_> = notes.calls.iter().collect();
    calls.sort_by_cached_key(order);
    let row = |note: &CallNote| Row {
        place: places.of(note.path.last().copied()),
        subject: places.short_name(note.callee),
        verdict: note.verdict.to_string(),
        tone: match note.verdict {
            Verdict::Inlined | Verdict::Intrinsic => Tone::Good,
            Verdict::ByProfile => Tone::Plain,
            _ => Tone::Bad,
        },
        depth: note.path.len().saturating_sub(1),
        key: places.symbols.method_name(note.callee),
        runs: None,
    };
    calls.into_iter().map(row).collect()
}

pub fn allocations(notes: &Notes, places: &mut Places) -> Vec<Row> {
    let rows = notes.removed_allocations.iter().map(|it| Row {
        place: places.of(it.position),
        subject: places.symbols.class(it.class).name.clone(),
        verdict: if it.is_complete { "removed" } else { "made only on the paths where it escapes" }.into(),
        tone: if it.is_complete { Tone::Good } else { Tone::Plain },
        ..Row::default()
    });
    rows.collect()
}

/// LLVM's remarks on vectorizing and unrolling, a row to a loop. Those of its other passes are left out.
pub fn loops(remarks: &[String], places: &mut Places) -> Vec<Row> {
    let (mut rows, mut obstacles) = (Vec::<Row>::new(), Vec::new());
    for (position, text) in remarks.iter().filter_map(|it| llvm::remark(it)) {
        let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
        let starts = |prefixes: &[&str]| prefixes.iter().any(|it| text.starts_with(it));
        let (subject, verdict, tone) = if text.contains("explicitly disabled") {
            // Lanner held this loop back, and `loops.rs` says why.
            continue;
        } else if let Some(why) = text.strip_prefix("loop not vectorized: ") {
            // Each obstacle has a remark, and a bare one then names the loop. The advice that follows is for C.
            let why = why.split(". Use ").next().unwrap_or(why).to_lowercase();
            obstacles.extend((!obstacles.contains(&why)).then_some(why));
            continue;
        } else if starts(&["loop not vectorized"]) {
            ("not vectorized", std::mem::take(&mut obstacles).join("; "), Tone::Bad)
        } else if starts(&["the cost-model indicates that vectorization"]) {
            obstacles.push(text);
            ("not vectorized", std::mem::take(&mut obstacles).join("; "), Tone::Bad)
        } else if starts(&["vectorized "]) {
            obstacles.clear();
            ("vectorized", text, Tone::Good)
        } else if starts(&["SLP vectorized", "Stores SLP", "Vectorized horizontal"]) {
            ("straight code", text, Tone::Plain)
        } else if starts(&["unrolled loop", "completely unrolled", "interleaved loop", "peeled loop"]) {
            ("unrolled", text, Tone::Plain)
        } else {
            continue;
        };
        let row = Row { place: places.of(position), subject: subject.into(), verdict, tone, ..Row::default() };
        if !rows.contains(&row) {
            rows.push(row);
        }
    }
    rows.sort_by_key(|it| it.tone != Tone::Good);
    rows
}

pub fn speculation_key(speculation: Speculation) -> String {
    format!("{:x}", speculation.0)
}

pub fn speculations(all: impl Iterator<Item = Speculation>, places: &mut Places) -> Vec<Row> {
    // A speculation holds only a hash of its method's name.
    let hash = |it: Speculation| it.0 >> 24;
    let ids = (0..places.symbols.methods.len() as u32).map(MethodId).filter(|&it| places.body(it).is_some());
    let methods: HashMap<_, _> =
        ids.map(|it| (hash(Speculation::new(&places.symbols.stable_name(it), 0, Reason::Unreached)), it)).collect();
    let rows = all.map(|it| Row {
        place: places.of(methods.get(&hash(it)).map(|&method| Position { method, bci: it.bci() })),
        subject: it.reason().map_or("a guess of another version of Lanner".into(), guess),
        verdict: format!("at bytecode {}", it.bci()),
        key: speculation_key(it),
        ..Row::default()
    });
    rows.collect()
}

fn guess(reason: Reason) -> String {
    let text = match reason {
        Reason::NullCheck => "the reference is not null",
        Reason::BoundsCheck => "the index is in bounds",
        Reason::DivisionByZero => "the divisor is not zero",
        Reason::NegativeLength => "the length is not negative",
        Reason::ClassCast => "the cast succeeds",
        Reason::ArrayStore => "the array can hold the value",
        Reason::Unreached => "a path that the profile never saw is not taken",
        Reason::Unobserved => "what instrumented code never saw in this context stays rare",
        Reason::Unresolved => "an unresolved constant is not reached",
        Reason::Uninitialized => "the class is initialized",
        Reason::TypeProfile => "only the classes in the profile occur",
        Reason::ExactArray => "the array has exactly its declared class",
        Reason::UnseenException => "the call does not throw",
        Reason::HoistedInvariant | Reason::HoistedConditional => "a check can be made once, before its loop",
        Reason::HoistedBounds => "the whole loop stays in bounds",
        Reason::LoopLimit => "the loop's counter does not overflow",
        Reason::SharedExit => "several checks that share one exit all pass",
        other => return other.to_string().replace('_', " "),
    };
    text.into()
}

/// What the VM watches on the code's behalf.
pub fn assumptions(all: &[Assumption], places: &Places) -> Vec<Row> {
    let class = |&id| &places.symbols.class(id).name;
    let rows = all.iter().map(|it| match it {
        Assumption::LeafType(it) => format!("{} has no subclass", class(it)),
        Assumption::ConcreteSubtype { context, subtype } => {
            format!("{} is the only kind of {}", class(subtype), class(context))
        }
        Assumption::ConcreteMethod { context, implementation, .. } => {
            format!("{} is the only implementation in {}", places.short_name(*implementation), class(context))
        }
        Assumption::NoFinalizableSubclass(it) => format!("no subclass of {} has a finalizer", class(it)),
        Assumption::CallSiteTarget { site, .. } => format!("the call site o{} keeps its target", site.0),
    });
    rows.map(|subject| Row { subject, ..Row::default() }).collect()
}

#[cfg(test)]
mod tests {
    use lanner_driver::Recording;
    use lanner_metadata::ClassId;
    use lanner_optimizer::notes::RemovedAllocation;

    use super::*;

    fn fixture() -> Recording {
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/fixtures/recording-v1.lanner");
        let mut recording = Recording::load(path.as_ref()).unwrap();
        let methods = &mut recording.transcript.symbols.methods;
        methods.resize(4, methods[0].clone());
        recording
    }

    fn at(method: u32, bci: u32) -> Position {
        Position { method: MethodId(method), bci }
    }

    #[test]
    fn removed_allocations_have_a_class_a_line_and_an_extent() {
        let recording = fixture();
        let mut places = Places::new(&recording.transcript);
        let first_line = places.body(MethodId(0)).unwrap().lines[0].line;
        let removed = |position, is_complete| RemovedAllocation { class: ClassId(1), position, is_complete };
        let removed_allocations = vec![removed(Some(at(0, 0)), true), removed(None, false)];
        let rows = allocations(&Notes { removed_allocations, ..Notes::default() }, &mut places);
        let shown: Vec<_> = rows.iter().map(|it| (it.place, &*it.subject, &*it.verdict)).collect();
        let partly = "made only on the paths where it escapes";
        assert_eq!(shown, [(1, "java.lang.Object", "removed"), (0, "java.lang.Object", partly)]);
        assert_eq!(places.finish()["lines"][0][1], first_line);
    }

    #[test]
    fn a_loop_gets_one_row_with_all_its_obstacles() {
        let remarks = [
            "java:65540:0: loop not vectorized: Cannot vectorize early exit loop",
            "java:65541:0: load of type i32 eliminated",
            "<unknown>:0:0: loop not vectorized: unsafe dependence. Use #pragma clang loop distribute(enable)",
            "java:65536:0: loop not vectorized",
            "<unknown>:0:0: vectorized loop (vectorization width: 8, interleaved count: 2)",
        ];
        let rows = loops(&remarks.map(Into::into), &mut Places::new(&fixture().transcript));
        let shown: Vec<_> = rows.iter().map(|it| (it.place, it.tone)).collect();
        assert_eq!(shown, [(0, Tone::Good), (1, Tone::Bad)]);
        assert_eq!(rows[1].verdict, "cannot vectorize early exit loop; unsafe dependence");
    }

    #[test]
    fn a_callee_is_followed_by_its_own_calls() {
        let note = |path: &[Position], callee, verdict| CallNote {
            path: path.into(),
            callee: MethodId(callee),
            verdict,
            frequency: 1.0,
        };
        let calls = vec![
            note(&[at(0, 1)], 3, Verdict::Inlined),
            note(&[at(0, 1)], 2, Verdict::Inlined),
            note(&[at(0, 1), at(2, 4)], 0, Verdict::Recursive),
            note(&[at(0, 1)], 1, Verdict::ByProfile),
        ];
        let rows = inlining_tree(&Notes { calls, ..Notes::default() }, &mut Places::new(&fixture().transcript));
        let shape: Vec<_> = rows.iter().map(|it| (it.depth, it.tone)).collect();
        assert_eq!(shape, [(0, Tone::Plain), (0, Tone::Good), (1, Tone::Bad), (0, Tone::Good)]);
    }
}
