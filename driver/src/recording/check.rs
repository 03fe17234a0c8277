//! What the compiler takes on trust from a live VM, and so must be checked in a file.

use anyhow::{Result, ensure};
use lanner_metadata::mentions::{Symbol, mentions};
use lanner_metadata::{Answer, Class, ClassId, Symbols};

use super::Recording;

/// The class file format's limit on bytecode and descriptors.
const MAX_LENGTH: usize = 0xffff;
/// Of locals and of the stack: the format's limit, and room for what the VM adds.
const MAX_SLOTS: u32 = 0xffff + 16;

pub fn check(recording: &Recording) -> Result<()> {
    let transcript = &recording.transcript;
    let machine = &recording.target.machine;
    let symbols = &transcript.symbols;
    for symbol in mentions(transcript) {
        let (what, id, count) = match symbol {
            Symbol::Class(id) => ("class", id.0, symbols.classes.len()),
            Symbol::Method(id) => ("method", id.0, symbols.methods.len()),
            Symbol::Object(id) => ("object", id.0, symbols.objects.len()),
        };
        ensure!((id as usize) < count, "it names {what} {id}, but defines only {count}");
    }
    ensure!(!has_cycle(symbols, |class| class.superclass), "a class in it is its own superclass");
    ensure!(!has_cycle(symbols, |class| class.element_class), "an array class in it is its own element");
    for (id, method) in symbols.methods.iter().enumerate() {
        let descriptor = &method.descriptor;
        let is_descriptor = descriptor.starts_with('(') && descriptor.contains(')') && descriptor.len() <= MAX_LENGTH;
        ensure!(is_descriptor && !descriptor.contains(&"[".repeat(256)), "method {id} has a malformed descriptor");
        ensure!(method.max_locals.max(method.max_stack) <= MAX_SLOTS, "method {id} has too large a frame");
    }
    for exchange in &transcript.exchanges {
        if let Answer::Body(body) = &exchange.answer {
            ensure!(body.code.len() <= MAX_LENGTH, "a method in it has more than {MAX_LENGTH} bytes of bytecode");
        }
    }
    let is_word = |text: &String| text.bytes().all(|byte| byte.is_ascii_graphic());
    ensure!([&machine.triple, &machine.cpu, &machine.features].into_iter().all(is_word), "its processor is malformed");
    ensure!(machine.triple.starts_with("x86_64-"), "it is for {}, and code for a JVM is x86-64 only", machine.triple);
    Ok(())
}

fn has_cycle(symbols: &Symbols, next: fn(&Class) -> Option<ClassId>) -> bool {
    // Each class holds the start of the first walk that met it.
    let mut met_by = vec![None; symbols.classes.len()];
    (0..met_by.len()).any(|start| {
        let mut chain = std::iter::successors(Some(start), |&index| Some(next(&symbols.classes[index])?.0 as usize));
        chain.find_map(|class| met_by[class].or_else(|| met_by[class].replace(start))) == Some(start)
    })
}
