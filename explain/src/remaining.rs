//! What the optimized code still pays for, and why: allocations that stay, and calls that stay virtual.

use hashbrown::HashMap;
use lanner_ir::{Dispatch, Flow, Function, Op, Place, Position, Value};
use lanner_metadata::ClassId;

use crate::decisions::{Row, Tone};
use crate::java_name::class_name;
use crate::places::Places;

/// Escape analysis keeps no longer array in values.
const MAX_VIRTUAL_LENGTH: i64 = 16;
const MAX_RECEIVERS: usize = 4;

/// Returns each instruction, with how often it runs in one call of the method.
fn instructions(f: &Function) -> Vec<(Value, f32)> {
    let frequencies = f.frequencies();
    let mut all = Vec::new();
    for &block in &f.cfg().order {
        all.extend(f[block].insts.iter().map(|&value| (value, frequencies[block])));
    }
    all
}

/// Merges the rows that say the same of one line, as the copies of an inlined method do. The most frequent comes first.
pub fn merge(rows: Vec<Row>) -> Vec<Row> {
    let mut merged: Vec<Row> = Vec::new();
    for row in rows {
        let is_same =
            |old: &&mut Row| (old.place, &old.subject, &old.verdict) == (row.place, &row.subject, &row.verdict);
        match merged.iter_mut().find(is_same) {
            Some(old) => old.runs = old.runs.map(|runs| runs + row.runs.unwrap_or_default()),
            None => merged.push(row),
        }
    }
    merged.sort_by(|a, b| b.runs.unwrap_or_default().total_cmp(&a.runs.unwrap_or_default()));
    merged
}

pub fn allocations(f: &Function, places: &mut Places) -> Vec<Row> {
    let escapes = escapes(f, places);
    let mut rows = Vec::new();
    for (value, runs) in instructions(f) {
        let (Op::New(class) | Op::NewArray(class) | Op::NewUnfilled(class)) = f[value].op else { continue };
        let why = array_obstacle(f, value).or_else(|| Some(escapes.get(&value)?.why.clone()));
        rows.push(Row {
            place: places.of(f.position(value)),
            subject: format!("new {}", name_of(class, places)),
            verdict: why.unwrap_or("the code needs it as a real object".into()),
            tone: Tone::Bad,
            runs: Some(runs),
            ..Row::default()
        });
    }
    merge(rows)
}

fn name_of(class: ClassId, places: &Places) -> String {
    class_name(&places.symbols.class(class).name)
}

fn array_obstacle(f: &Function, allocation: Value) -> Option<String> {
    if matches!(f[allocation].op, Op::New(_)) {
        return None;
    }
    match f.as_integer(f[allocation].args[0]) {
        None => Some("its length is known only at run time".into()),
        Some(length) if length > MAX_VIRTUAL_LENGTH => Some(format!("it has over {MAX_VIRTUAL_LENGTH} elements")),
        Some(_) => None,
    }
}

struct Escape {
    why: String,
    runs: f32,
}

/// Finds, for each value, the most frequent use that needs it as a real object.
fn escapes(f: &Function, places: &Places) -> HashMap<Value, Escape> {
    let mut escapes = HashMap::<Value, Escape>::new();
    let mut note = |value: Value, runs: f32, why: &str| {
        let is_allocation = matches!(f[value].op, Op::New(_) | Op::NewArray(_) | Op::NewUnfilled(_));
        if is_allocation && escapes.get(&value).is_none_or(|known| known.runs < runs) {
            escapes.insert(value, Escape { why: why.into(), runs });
        }
    };
    for (value, runs) in instructions(f) {
        let args = &f[value].args;
        match f[value].op {
            Op::Call(call) => {
                let why = format!("it is passed to {}, which is not inlined", places.short_name(call.method));
                args.iter().for_each(|&argument| note(argument, runs, &why));
            }
            Op::Store(access) | Op::Atomic(_, access) => {
                let why = match access.place {
                    Place::Field(field) => format!("it is stored in a field of {}", name_of(field.holder, places)),
                    Place::Element => "it is stored in an array".into(),
                    _ => "it is stored in another object".into(),
                };
                args.iter().skip(1).for_each(|&stored| note(stored, runs, &why));
            }
            _ => {}
        }
    }
    let frequencies = f.frequencies();
    for &block in &f.cfg().order {
        let end = &f[block].end;
        match end.flow {
            Flow::Return => end.args.iter().for_each(|&result| note(result, frequencies[block], "it is returned")),
            Flow::Throw => end.args.iter().for_each(|&thrown| note(thrown, frequencies[block], "it is thrown")),
            _ => {}
        }
        for &merged in end.edges.iter().flat_map(|edge| &edge.args) {
            // Any other use says more, so this one counts as the rarest.
            note(merged, 0.0, "it shares a variable with other objects where paths join");
        }
    }
    escapes
}

pub fn virtual_calls(f: &Function, places: &mut Places) -> Vec<Row> {
    let mut rows = Vec::new();
    for (value, runs) in instructions(f) {
        let Op::Call(call) = f[value].op else { continue };
        let Some(state) = f.state_of(value) else { continue };
        if !matches!(call.dispatch, Dispatch::Virtual | Dispatch::Interface) {
            continue;
        }
        let frame = f.state(state).frame;
        let position = Position { method: frame.method, bci: frame.bci };
        rows.push(Row {
            place: places.of(Some(position)),
            subject: places.short_name(call.method),
            verdict: receivers(position, places),
            tone: Tone::Bad,
            runs: Some(runs),
            ..Row::default()
        });
    }
    merge(rows)
}

/// The profile is that of the bytecode, which all callers of its method share.
fn receivers(call: Position, places: &Places) -> String {
    let Some(site) = places.body(call.method).and_then(|body| body.profile.at(call.bci)) else {
        return "the profile names no receiver".into();
    };
    let shares = site.class_shares();
    let mut others = 1.0;
    let mut parts = Vec::new();
    for &(class, share) in shares.iter().take(MAX_RECEIVERS) {
        parts.push(format!("{} {:.0}%", name_of(class, places), 100.0 * share));
        others -= share;
    }
    if parts.is_empty() {
        return "the profile names no receiver".into();
    }
    if others >= 0.005 {
        parts.push(format!("other classes {:.0}%", 100.0 * others));
    }
    format!("its receivers are {}", parts.join(", "))
}
