//! The IR after the front end and after each pass, and the LLVM IR, from recordings of `tests/programs/samples`.
//! No JVM runs here. Review a change with `cargo insta review`.

use std::path::Path;

use lanner_hotspot::{Backend, Stage};
use lanner_ir::text::{parse, print};
use lanner_optimizer::Pass;
use lanner_server::{Recording, Step};

/// The snapshots, each by its sample. No other may be in `snapshots/`.
const FRONT_END: &[&str] = &["unreached", "choose", "handler", "locked", "link", "longLoop"];
const PASSES: &[(Pass, &str)] = &[
    (Pass::Simplify, "redundant"),
    (Pass::Simplify, "link"),
    (Pass::Inline, "dispatch"),
    (Pass::Inline, "handler"),
    (Pass::Escape, "rarelyKept"),
    (Pass::DropAnchors, "push"),
    (Pass::Hoist, "clear"),
    (Pass::Skip, "find"),
    (Pass::RangeChecks, "offsetSum"),
    (Pass::Polls, "count"),
    (Pass::Jam, "addRows"),
    (Pass::Fences, "fenced"),
    (Pass::Zeroing, "grown"),
    (Pass::Barriers, "push"),
    (Pass::ShareExits, "twoChecks"),
];
const LLVM_IR: &[&str] = &["unreached", "locked", "push", "twoChecks"];

fn load(path: &str) -> Recording {
    Recording::load(&Path::new(env!("CARGO_MANIFEST_DIR")).join(path)).unwrap()
}

fn sample(name: &str) -> Recording {
    load(&format!("snapshots/recordings/{name}.lanner"))
}

fn assert_snapshot(name: String, text: &str) {
    insta::with_settings!({ snapshot_path => "../snapshots", prepend_module_to_snapshot => false, omit_expression => true }, {
        insta::assert_snapshot!(name, text);
    });
}

/// The text before and after the step first runs. Every step's text must also parse back to itself.
fn around(name: &str, wanted: Step) -> (String, String) {
    let mut texts = vec![(None, String::new())];
    let observe = |step, f: &_, symbols: &_| {
        let text = print(f, symbols);
        let again = parse(&text).unwrap();
        assert_eq!(lanner_ir::verify(&again), Ok(()));
        assert_eq!(print(&again, symbols), text);
        texts.push((Some(step), text));
    };
    sample(name).optimize(observe).unwrap();
    let at = texts.iter().position(|(step, _)| *step == Some(wanted)).unwrap();
    (texts[at - 1].1.clone(), texts[at].1.clone())
}

#[test]
fn front_end() {
    for name in FRONT_END {
        assert_snapshot(format!("frontend-{name}"), &around(name, Step::Parsed).1);
    }
}

#[test]
fn passes() {
    for &(pass, name) in PASSES {
        let (before, after) = around(name, Step::After(pass));
        assert_ne!(before, after, "{pass} did nothing to {name}");
        assert_snapshot(format!("{pass}-{name}"), &after);
    }
}

/// The method's LLVM IR at a stage, and its machine code.
fn compile(recording: &Recording, wanted: Stage) -> (String, Vec<u8>) {
    let unit = recording.optimize(|_, _, _| ()).unwrap();
    let backend = Backend::new(&recording.target.config, &recording.target.machine).unwrap();
    let mut module = String::new();
    let code = backend.compile(&unit, |stage, it| module.extend((stage == wanted).then(|| it.to_string()))).unwrap();
    let method = &module[module.find("define graalcc").unwrap()..];
    (method[..method.find("\n}").unwrap() + 2].to_owned(), code.bytes)
}

#[test]
fn llvm_ir() {
    for name in LLVM_IR {
        assert_snapshot(format!("llvm-{name}"), &compile(&sample(name), Stage::Lowered).0);
    }
}

#[test]
fn no_snapshot_is_orphaned() {
    let mut owned: Vec<_> = PASSES.iter().map(|(pass, name)| format!("{pass}-{name}.snap")).collect();
    owned.extend(FRONT_END.iter().map(|name| format!("frontend-{name}.snap")));
    owned.extend(LLVM_IR.iter().map(|name| format!("llvm-{name}.snap")));
    let files = Path::new(env!("CARGO_MANIFEST_DIR")).join("snapshots").read_dir().unwrap();
    let names = files.map(|it| it.unwrap().file_name().into_string().unwrap());
    let orphans: Vec<_> = names.filter(|it| it != "recordings" && !owned.contains(it)).collect();
    assert!(orphans.is_empty(), "no test compares these files in snapshots/, so review or remove them: {orphans:?}");
}

#[test]
fn counted_loops_are_vectorized() {
    for name in ["clear", "offsetSum", "fenced"] {
        let method = compile(&sample(name), Stage::Optimized).0;
        assert!(method.contains(" x i32>"), "{name} stayed scalar:\n{method}");
    }
}

#[test]
fn a_transcript_always_gives_the_same_code() {
    for name in ["dispatch", "handler", "longLoop"] {
        assert_eq!(compile(&sample(name), Stage::Final), compile(&sample(name), Stage::Final));
    }
}

#[test]
fn unanswered_questions_give_slower_code() {
    let mut recording = sample("dispatch");
    recording.transcript.exchanges.truncate(1);
    let unit = recording.optimize(|_, _, _| ()).unwrap();
    assert!(unit.inlined.is_empty());
    assert!(print(&unit.function, &unit.symbols).contains(" interface "));
}

#[test]
fn recordings_of_every_released_format_still_compile() {
    assert!(!compile(&load("tests/fixtures/recording-v1.lanner"), Stage::Final).1.is_empty());
}
