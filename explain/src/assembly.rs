//! The patched code, as the VM gets it, through LLVM's disassembler. Addresses are offsets from its start.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{CStr, c_char};
use std::ptr::null_mut;

use lanner_metadata::Symbols;
use lanner_protocol::{Address, Code, DataConstant, SiteKind};
use llvm_sys::disassembler as llvm;

/// `jmp [rip]`, ahead of the address that it goes to.
const TRAMPOLINE: [u8; 6] = [0xff, 0x25, 0, 0, 0, 0];
const FILLER: u8 = 0xcc;

pub fn assembly_text(code: &Code, symbols: &Symbols) -> String {
    lines(code, symbols).into_iter().map(|(_, line)| line + "\n").collect()
}

/// Each instruction comes with its offset; labels and data have none.
pub fn lines(code: &Code, symbols: &Symbols) -> Vec<(Option<usize>, String)> {
    let (disassembler, notes) = (Disassembler::new(), notes(code, symbols));
    let (mut pc, mut targets) = (code.bytes.iter().take_while(|&&it| it == FILLER).count(), BTreeSet::new());
    let mut instructions = Vec::new();
    // The VM's handlers are the last instructions, and data follows them.
    while code.sites.last().is_some_and(|last| pc <= last.pc as usize) && pc < code.bytes.len() {
        let (size, mut text) = disassembler.decode(&code.bytes[pc..]);
        let mut comments: Vec<_> = notes.range(pc..pc + size).flat_map(|it| it.1).cloned().collect();
        let is_linked_later = code.sites[code.sites.partition_point(|it| (it.pc as usize) < pc)..]
            .iter()
            .take_while(|it| it.pc as usize == pc)
            .any(|it| matches!(it.kind, SiteKind::JavaCall { .. } | SiteKind::ForeignCall { .. }));
        if let Some((mnemonic, distance)) = branch(&text) {
            let target = (pc + size).wrapping_add_signed(distance);
            let outside = code.bytes.get(target..).filter(|it| it.starts_with(&TRAMPOLINE));
            text = match outside.and_then(|_| notes.get(&(target + TRAMPOLINE.len()))) {
                _ if is_linked_later => format!("{mnemonic} {}", comments.pop().unwrap_or_default()),
                Some(names) => format!("{mnemonic} {}", names.join(", ")),
                None => {
                    targets.insert(target);
                    format!("{mnemonic} L{target:04x}")
                }
            };
        } else if let Some(distance) = rip_relative(&text) {
            comments.extend(describe_address((pc + size) as isize + distance, code, symbols, &notes));
        }
        let comment = if comments.is_empty() { String::new() } else { format!("  ; {}", comments.join(", ")) };
        instructions.push((pc, format!("  {pc:04x}  {text}{comment}")));
        pc += size;
    }
    targets.extend(code.sites.iter().filter_map(|site| match site.kind {
        SiteKind::NullFault(target) | SiteKind::Handler(target) => Some(target as usize),
        _ => None,
    }));

    let mut lines = Vec::new();
    for (pc, line) in instructions {
        lines.extend(targets.contains(&pc).then(|| (None, format!("L{pc:04x}:"))));
        lines.push((Some(pc), line));
    }
    lines.extend((pc < code.bytes.len()).then(|| (None, "data:".into())));
    for (row, pc) in code.bytes[pc..].chunks(16).zip((pc..).step_by(16)) {
        let bytes: String = row.iter().map(|it| format!(" {it:02x}")).collect();
        let names = notes.range(pc..pc + row.len()).map(|(at, names)| format!("  ; {at:04x}: {}", names.join(", ")));
        lines.push((None, format!("  {pc:04x} {bytes}{}", names.collect::<String>())));
    }
    lines
}

/// What the VM is told about each offset. A call's target comes last.
fn notes(code: &Code, symbols: &Symbols) -> BTreeMap<usize, Vec<String>> {
    let mut notes = BTreeMap::<usize, Vec<String>>::new();
    let mut note = |pc: u32, text: &str| notes.entry(pc as usize).or_default().push(text.escape_debug().to_string());
    let mut calls = Vec::new();
    for site in &code.sites {
        match &site.kind {
            SiteKind::Mark(name) => note(site.pc, &name.to_lowercase().replace('_', " ")),
            SiteKind::JavaCall { method, .. } => {
                let method = symbols.method(*method);
                calls.push((site.pc, format!("{}.{}", symbols.class(method.holder).name, method.name)));
            }
            SiteKind::ForeignCall { target, .. } => calls.push((site.pc, short(target).into())),
            SiteKind::NullFault(target) => note(site.pc, &format!("on null goes to L{target:04x}")),
            SiteKind::Handler(target) => note(site.pc, &format!("on an exception goes to L{target:04x}")),
            _ => {}
        }
    }
    calls.iter().for_each(|(pc, target)| note(*pc, target));
    for relocation in &code.relocations {
        match &relocation.target {
            Address::Named(name) => note(relocation.offset, short(name)),
            Address::NarrowClass(class) => note(relocation.offset, &symbols.class(*class).name),
        }
    }
    notes
}

fn short(name: &str) -> &str {
    name.trim_start_matches("CompilerToVM::Data::")
}

/// The VM's data section lies before the code.
fn describe_address(
    address: isize,
    code: &Code,
    symbols: &Symbols,
    notes: &BTreeMap<usize, Vec<String>>,
) -> Option<String> {
    if let Ok(offset) = usize::try_from(address) {
        let is_relocated = code.relocations.iter().any(|it| it.offset as usize == offset);
        return Some(notes.get(&offset).filter(|_| is_relocated).map_or(format!("{offset:04x}"), |it| it.join(", ")));
    }
    let text = match *code.data.get((address.unsigned_abs() - 1) / 8)? {
        DataConstant::Class(class) => format!("class {}", symbols.class(class).name),
        DataConstant::Object(it) => format!("o{} ({})", it.0, symbols.class(symbols.object(it).class).name),
    };
    Some(text.escape_debug().to_string())
}

/// The mnemonic of a direct jump or call, and its distance.
fn branch(text: &str) -> Option<(&str, isize)> {
    let (mnemonic, operand) = text.split_once(' ').filter(|(it, _)| it.starts_with('j') || *it == "call")?;
    Some((mnemonic, operand.parse().ok()?))
}

fn rip_relative(text: &str) -> Option<isize> {
    text.split_once("[rip")?.1.split_once(']')?.0.replace(' ', "").parse().ok()
}

struct Disassembler(llvm::LLVMDisasmContextRef);

impl Disassembler {
    fn new() -> Disassembler {
        static ONCE: std::sync::Once = std::sync::Once::new();
        // SAFETY: the target is registered once, before any use, and the triple is a C string.
        unsafe {
            ONCE.call_once(|| {
                llvm_sys::target::LLVMInitializeX86TargetInfo();
                llvm_sys::target::LLVMInitializeX86TargetMC();
                llvm_sys::target::LLVMInitializeX86Disassembler();
            });
            let context = llvm::LLVMCreateDisasm(c"x86_64-unknown-linux-gnu".as_ptr(), null_mut(), 0, None, None);
            assert!(!context.is_null(), "an LLVM that compiles for x86-64 also disassembles it");
            // Intel's syntax.
            llvm::LLVMSetDisasmOptions(context, llvm::LLVMDisassembler_Option_AsmPrinterVariant);
            Disassembler(context)
        }
    }

    /// The size and the text of the first instruction.
    fn decode(&self, bytes: &[u8]) -> (usize, String) {
        let mut text = [0 as c_char; 256];
        // SAFETY: LLVM only reads `bytes`, and writes a C string that fits `text`.
        let (size, text) = unsafe {
            let (start, length) = (bytes.as_ptr().cast_mut(), bytes.len() as u64);
            let size = llvm::LLVMDisasmInstruction(self.0, start, length, 0, text.as_mut_ptr(), text.len());
            (size, CStr::from_ptr(text.as_ptr()).to_string_lossy())
        };
        if size == 0 {
            return (1, format!(".byte {:#04x}", bytes[0]));
        }
        (size, text.split_whitespace().collect::<Vec<_>>().join(" "))
    }
}

impl Drop for Disassembler {
    fn drop(&mut self) {
        // SAFETY: the context is live, and nothing uses it afterwards.
        unsafe { llvm::LLVMDisasmDispose(self.0) }
    }
}

#[cfg(test)]
mod tests {
    use lanner_protocol::{Relocation, Site};

    use super::*;

    #[test]
    fn branches_get_labels_and_calls_get_names() {
        let (spin, call, jump) = ([0xeb, 0xfe], [0xe8, 5, 0, 0, 0], [0xe9, 0, 0, 0, 0]);
        let code = Code {
            bytes: [&[FILLER][..], &spin, &call, &jump, &TRAMPOLINE, &[0; 8]].concat(),
            sites: vec![Site { pc: 8, kind: SiteKind::ForeignCall { target: "unwind".into(), debug: None } }],
            relocations: vec![Relocation { offset: 19, target: Address::Named("sin".into()) }],
            ..Code::default()
        };
        let expected = "L0001:\n  0001  jmp L0001\n  0003  call sin\n  0008  jmp unwind\ndata:\n  \
                        000d  ff 25 00 00 00 00 00 00 00 00 00 00 00 00  ; 0013: sin\n";
        assert_eq!(assembly_text(&code, &Symbols::default()), expected);
    }
}
