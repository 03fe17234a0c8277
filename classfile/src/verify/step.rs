//! What each instruction needs of a frame, and does to it.

use lanner_metadata::Constant;

use super::Verifier;
use super::frame::Slot::{self, *};
use super::frame::{Checked, Frame};
use crate::class::ClassError;
use crate::code::*;
use crate::descriptor::split_method;
use crate::pool::Entry;

/// In the order of the opcodes of a family.
const TYPES: [Slot; 5] = [Int, Long, Float, Double, Slot::OBJECT];

/// The type and index of the local that the instruction uses.
pub fn local(it: &Instruction) -> Option<(Slot, usize)> {
    let (op, operand) = (usize::from(it.op), usize::from(it.operand));
    Some(match op {
        21..=25 => (TYPES[op - 21], operand),
        26..=45 => (TYPES[(op - 26) / 4], (op - 26) % 4),
        54..=58 => (TYPES[op - 54], operand),
        59..=78 => (TYPES[(op - 59) / 4], (op - 59) % 4),
        132 => (Int, operand),
        _ => return None,
    })
}

fn reason(error: ClassError) -> String {
    if let ClassError::Malformed(why) = error { why } else { error.to_string() }
}

impl Verifier<'_> {
    pub(super) fn step(&mut self, it: &Instruction, f: &mut Frame) -> Checked {
        let op = usize::from(it.op);
        if let Some((ty, local)) = local(it) {
            let accepts = |slot: Slot| if ty == Slot::OBJECT { slot.is_pointer() } else { slot == ty };
            return match f.locals[local] {
                _ if (54..=78).contains(&op) => f.pop_if(ty, accepts).map(|value| f.store(local, value)),
                held if !accepts(held) => Err(format!("it needs {ty}, and local {local} has {held}")),
                held => f.apply(&[], (op != 132).then_some(held)),
            };
        }
        match op {
            0 | 167 | 200 => Ok(()),
            1 => f.push(Null),
            2..=8 | 16 | 17 => f.push(Int),
            9 | 10 => f.push(Long),
            11..=13 => f.push(Float),
            14 | 15 => f.push(Double),
            46..=53 => element(f, op - 46).and_then(|it| f.push(it)),
            79..=86 => f.pop(*TYPES.get(op - 79).unwrap_or(&Int)).and_then(|_| element(f, op - 79)).map(drop),
            87 | 88 => f.take(op - 86).map(drop),
            89..=94 => {
                let (top, below) = (f.take(1 + (op - 89) / 3)?, f.take((op - 89) % 3)?);
                f.extend(&[&top[..], &below, &top].concat())
            }
            95 => [f.take(1)?, f.take(1)?].iter().try_for_each(|it| f.extend(it)),
            96..=115 => f.apply(&[TYPES[op % 4]; 2], Some(TYPES[op % 4])),
            116..=119 => f.apply(&[TYPES[op % 4]], Some(TYPES[op % 4])),
            120..=125 => f.apply(&[TYPES[op % 2], Int], Some(TYPES[op % 2])),
            126..=131 => f.apply(&[TYPES[op % 2]; 2], Some(TYPES[op % 2])),
            133..=144 => {
                let (from, other) = ((op - 133) / 3, (op - 133) % 3);
                f.apply(&[TYPES[from]], Some(TYPES[other + usize::from(other >= from)]))
            }
            145..=147 => f.apply(&[Int], Some(Int)),
            148..=152 => f.apply(&[TYPES[(op - 145) / 2]; 2], Some(Int)),
            153..=158 | 170 | 171 => f.apply(&[Int], None),
            159..=164 => f.apply(&[Int; 2], None),
            165 | 166 => (0..2).try_for_each(|_| f.pop_if(Slot::OBJECT, Slot::is_pointer).map(drop)),
            194 | 195 | 198 | 199 => f.pop_if(Slot::OBJECT, Slot::is_pointer).map(drop),
            172..=177 => {
                let declared =
                    split_method(&self.method.descriptor).map(|it| it.1).filter(|&it| it != "V").map(Slot::of);
                if declared.map(|it| if it.is_pointer() { Slot::OBJECT } else { it }) != TYPES.get(op - 172).copied() {
                    return Err("the method declares another result".into());
                } else if f.locals.contains(&UnbuiltThis) {
                    return Err("the constructor has not called another".into());
                }
                *self.work += self.method.descriptor.len();
                f.apply(declared.as_slice(), None)
            }
            188 => f.apply(&[Int], Some(Slot::of(it.primitive_array().ok_or("there is no such element type")?))),
            190 => f.pop_if("an array", |it| matches!(it, Null | Reference(1.., _))).and_then(|_| f.push(Int)),
            191 => f.apply(&[Slot::INSTANCE], None),
            18..=20 => self.constant(it).and_then(|it| f.push(it)),
            178..=186 => self.member(it, f),
            _ => self.with_class(it, f),
        }
    }

    fn constant(&mut self, it: &Instruction) -> Checked<Slot> {
        let pool = &self.class.pool;
        let slot = match pool.entry(it.operand).map_err(reason)? {
            Entry::Number(Constant::Int(_)) => Int,
            Entry::Number(Constant::Long(_)) => Long,
            Entry::Number(Constant::Float(_)) => Float,
            Entry::Number(_) => Double,
            Entry::String(_) | Entry::Class(_) | Entry::MethodHandle | Entry::MethodType => Slot::INSTANCE,
            _ => {
                let descriptor = pool.reference(it.op, it.operand).map_err(reason)?.descriptor;
                *self.work += descriptor.len();
                Slot::of(descriptor)
            }
        };
        if (slot.size() == 2) == (it.op == LDC2_W) { Ok(slot) } else { Err(format!("it cannot load a {slot}")) }
    }

    fn member(&mut self, it: &Instruction, f: &mut Frame) -> Checked {
        let member = self.class.pool.reference(it.op, it.operand).map_err(reason)?;
        *self.work += member.class.len() + member.descriptor.len();
        let has_receiver = !matches!(it.op, GETSTATIC | PUTSTATIC | INVOKESTATIC | INVOKEDYNAMIC);
        let (parameters, result) = split_method(member.descriptor).unwrap_or_else(|| match it.op {
            PUTSTATIC | PUTFIELD => (vec![member.descriptor], "V"),
            _ => (Vec::new(), member.descriptor),
        });
        f.apply(&parameters.into_iter().map(Slot::of).collect::<Vec<_>>(), None)?;
        if it.op >= INVOKEVIRTUAL && member.name.starts_with('<') {
            if (it.op, member.name, result) != (INVOKESPECIAL, "<init>", "V") {
                return Err(format!("it cannot call {}", member.name));
            }
            let object = f.pop_if("a new object", |it| matches!(it, Unbuilt(_) | UnbuiltThis))?;
            f.replace(object, Slot::INSTANCE);
        } else if has_receiver {
            // A constructor may set its own class's fields before it calls another.
            let is_early = it.op == PUTFIELD && member.class == self.class.name && f.clone().pop(UnbuiltThis).is_ok();
            f.pop(if is_early { UnbuiltThis } else { Slot::of_class(member.class) })?;
        }
        f.apply(&[], (result != "V").then(|| Slot::of(result)))
    }

    fn with_class(&mut self, it: &Instruction, f: &mut Frame) -> Checked {
        let name = self.class.pool.class(it.operand).map_err(reason)?;
        *self.work += name.len();
        match (it.op, Slot::of_class(name)) {
            (NEW, Reference(0, _)) => {
                f.replace(Unbuilt(it.bci as u16), Unusable);
                f.push(Unbuilt(it.bci as u16))
            }
            (ANEWARRAY, Reference(dimensions, letter)) if dimensions < u8::MAX => {
                f.apply(&[Int], Some(Reference(dimensions + 1, letter)))
            }
            (MULTIANEWARRAY, class @ Reference(dimensions, _)) if (1..=dimensions).contains(&it.count) => {
                f.apply(&vec![Int; it.count.into()], Some(class))
            }
            (CHECKCAST, class) => f.apply(&[Slot::OBJECT], Some(class)),
            (INSTANCEOF, _) => f.apply(&[Slot::OBJECT], Some(Int)),
            _ => Err(format!("it cannot make a {name}")),
        }
    }
}

/// Pops an index and an array of the family's kind. Returns the type of its elements.
fn element(f: &mut Frame, family: usize) -> Checked<Slot> {
    f.pop(Int)?;
    let wanted = Slot::of(["[I", "[J", "[F", "[D", "[Ljava/lang/Object;", "[B", "[C", "[S"][family]);
    if family == 4 {
        return Ok(match f.pop(wanted)? {
            Reference(dimensions, letter) => Reference(dimensions - 1, letter),
            null => null,
        });
    }
    f.pop_if(wanted, |it| it == Null || it == wanted || (family == 5 && it == Slot::of("[Z")))?;
    Ok(*TYPES.get(family).unwrap_or(&Int))
}
