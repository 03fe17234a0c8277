//! Bytecode as text, with what its operands resolved to and what the profile saw.

use lanner_ir::Position;
use lanner_metadata::bytecode::{Format, Instruction, instructions};
use lanner_metadata::{Body, Constant, Handler, Linked, MethodId};

use crate::listing::Listing;
use crate::places::{Places, simple_name};

pub fn listing(methods: &[MethodId], places: &mut Places) -> Listing {
    let mut listing = Listing::new("bytecode", "Bytecode");
    for &method in methods {
        let Some(body) = places.body(method) else { continue };
        listing.push(0, &places.symbols.method_name(method));
        for decoded in instructions(&body.code) {
            let (bci, line) = match decoded {
                Ok(instruction) => {
                    let operand = operand(body, instruction.bci, places);
                    let profile = profile(body, &instruction, places);
                    (instruction.bci, format!("{}{operand}{profile}", text(&instruction)))
                }
                Err(error) => (error.bci, "malformed".into()),
            };
            listing.push(places.of(Some(Position { method, bci })), &format!("{bci:5}  {line}"));
        }
        for Handler { start, end, target, class, .. } in &body.handlers {
            let class = class.map_or("any", |class| &places.symbols.class(class).name);
            listing.push(0, &format!("       ; from {start} to {end}, {class} goes to {target}"));
        }
    }
    listing
}

fn operand(body: &Body, bci: u32, places: &Places) -> String {
    let class = |id| simple_name(&places.symbols.class(id).name);
    match body.link(bci) {
        None => String::new(),
        Some(Linked::Class(id)) => format!(" {}", class(*id)),
        Some(Linked::Field(field)) => format!(" {}.{}", class(field.holder), field.name),
        Some(Linked::Method { method, .. }) => format!(" {}", places.short_name(*method)),
        Some(Linked::Constant(constant)) => match *constant {
            Constant::Int(value) => format!(" {value}"),
            Constant::Long(value) => format!(" {value}L"),
            Constant::Float(bits) => format!(" {:?}F", f32::from_bits(bits)),
            Constant::Double(bits) => format!(" {:?}D", f64::from_bits(bits)),
            Constant::Null => " null".into(),
            Constant::Object(id) => format!(" o{} ({})", id.0, class(places.symbols.object(id).class)),
        },
    }
}

fn profile(body: &Body, instruction: &Instruction, places: &Places) -> String {
    let Some(site) = body.profile.at(instruction.bci) else { return String::new() };
    let mut facts = match &site.successors[..] {
        [] => Vec::new(),
        [taken, not_taken] if !instruction.opcode.is_switch() => {
            vec![format!("taken {taken}, not taken {not_taken}")]
        }
        counts => vec![format!("counts {counts:?}")],
    };
    let name = |id| simple_name(&places.symbols.class(id).name);
    facts.extend(site.classes.iter().map(|seen| format!("{} {}", name(seen.class), seen.count)));
    if site.other_classes > 0 {
        facts.push(format!("other classes {}", site.other_classes));
    }
    if site.null_seen {
        facts.push("null seen".into());
    }
    if site.exception_seen {
        facts.push("exception seen".into());
    }
    if facts.is_empty() { String::new() } else { format!("  ; {}", facts.join(", ")) }
}

/// Leaves out what the VM resolved, since pool indices mean nothing in a recording.
fn text(instruction: &Instruction) -> String {
    let Instruction { opcode, local, immediate, keys, targets, .. } = instruction;
    match opcode.format() {
        Format::Byte | Format::Short => format!("{opcode} {immediate}"),
        Format::Local => format!("{opcode} {local}"),
        Format::Increment => format!("{opcode} {local}, {immediate}"),
        Format::Branch | Format::WideBranch => format!("{opcode} {}", targets[0]),
        Format::TableSwitch | Format::LookupSwitch => {
            let cases: String = keys.iter().zip(targets).map(|(key, target)| format!("{key}: {target}, ")).collect();
            format!("{opcode} {cases}default: {}", targets[keys.len()])
        }
        Format::NoOperands
        | Format::ImpliedLocal(_)
        | Format::NarrowPoolIndex
        | Format::PoolIndex
        | Format::PaddedPoolIndex
        | Format::PoolIndexAndDimensions
        | Format::ElementType => opcode.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use lanner_metadata::bytecode::Opcode::*;
    use lanner_metadata::bytecode::decode;

    use super::*;

    #[test]
    fn operands_are_shown_but_for_pool_indices() {
        for (code, expected) in [
            (&[WIDE as u8, IINC as u8, 1, 0, 255, 254][..], "iinc 256, -2"),
            (&[ILOAD_2 as u8], "iload_2"),
            (&[ALOAD as u8, 7], "aload 7"),
            (&[BIPUSH as u8, 255], "bipush -1"),
            (&[IF_ICMPNE as u8, 0, 9], "if_icmpne 9"),
            (&[PUTSTATIC as u8, 0, 9], "putstatic"),
            (
                &[LOOKUPSWITCH as u8, 0, 0, 0, 0, 0, 0, 9, 0, 0, 0, 1, 255, 255, 255, 255, 0, 0, 0, 20],
                "lookupswitch -1: 20, default: 9",
            ),
        ] {
            assert_eq!(text(&decode(code).unwrap()[0]), expected);
        }
    }
}
