//! The constant pool. Each accessor checks the entry's kind, and the form of what it returns.

use lanner_metadata::Constant;
use lanner_metadata::bytecode::{Instruction, Opcode};

use crate::class::{Reader, Result, malformed};
use crate::descriptor;

#[derive(Debug)]
pub enum Entry {
    Text(String),
    Number(Constant),
    Class(u16),
    String(u16),
    Field(u16, u16),
    Method(u16, u16),
    NameAndType(u16, u16),
    MethodHandle,
    MethodType,
    /// These two hold a name and type.
    Dynamic(u16),
    CallSite(u16),
    Unusable,
}

#[derive(Debug)]
pub struct Pool(Vec<Entry>);

/// A field, a method, or a dynamic constant or call site, whose `class` is empty.
#[derive(Clone, Copy)]
pub struct Reference<'a> {
    pub class: &'a str,
    pub name: &'a str,
    pub descriptor: &'a str,
}

impl Pool {
    pub fn read(r: &mut Reader) -> Result<Pool> {
        let (count, mut entries) = (r.u16()?, vec![Entry::Unusable]);
        while entries.len() < count.into() {
            let tag = r.u8()?;
            entries.push(match tag {
                1 => {
                    let length = r.u16()?;
                    let bytes = r.take(length.into())?;
                    // A string literal may hold half of a surrogate pair.
                    Entry::Text(cesu8::from_java_cesu8(bytes).unwrap_or_else(|_| String::from_utf8_lossy(bytes)).into())
                }
                3 => Entry::Number(Constant::Int(r.u32()? as i32)),
                4 => Entry::Number(Constant::Float(r.u32()?)),
                5 => Entry::Number(Constant::Long(r.u64()? as i64)),
                6 => Entry::Number(Constant::Double(r.u64()?)),
                7 => Entry::Class(r.u16()?),
                8 => Entry::String(r.u16()?),
                9 => Entry::Field(r.u16()?, r.u16()?),
                10 | 11 => Entry::Method(r.u16()?, r.u16()?),
                12 => Entry::NameAndType(r.u16()?, r.u16()?),
                15 => r.take(3).map(|_| Entry::MethodHandle)?,
                16 => r.take(2).map(|_| Entry::MethodType)?,
                17 => Entry::Dynamic(r.u32()? as u16),
                18 => Entry::CallSite(r.u32()? as u16),
                19 | 20 => r.take(2).map(|_| Entry::Unusable)?,
                _ => return malformed(format!("constant {} has the unknown tag {tag}", entries.len())),
            });
            entries.extend(matches!(tag, 5 | 6).then_some(Entry::Unusable));
        }
        Ok(Pool(entries))
    }

    pub fn entry(&self, index: u16) -> Result<&Entry> {
        self.0.get(usize::from(index)).map_or_else(|| malformed(format!("there is no constant {index}")), Ok)
    }

    pub fn text(&self, index: u16) -> Result<&str> {
        if let Entry::Text(text) = self.entry(index)? { Ok(text) } else { not(index, "text") }
    }

    /// A class's internal name, or an array's descriptor.
    pub fn class(&self, index: u16) -> Result<&str> {
        let &Entry::Class(name) = self.entry(index)? else { return not(index, "a class") };
        let name = self.text(name)?;
        let is_array = name.starts_with('[') && descriptor::is_valid(name, false);
        if is_array || descriptor::is_class_name(name) { Ok(name) } else { not(index, "a well-formed class name") }
    }

    /// The member, dynamic constant or call site that the instruction names.
    pub fn reference(&self, instruction: &Instruction) -> Result<Reference<'_>> {
        use Opcode::*;
        let &Instruction { opcode, pool_index, .. } = instruction;
        let (class, rest) = match (opcode, self.entry(pool_index)?) {
            (GETSTATIC | PUTSTATIC | GETFIELD | PUTFIELD, &Entry::Field(class, rest))
            | (INVOKEVIRTUAL | INVOKESPECIAL | INVOKESTATIC | INVOKEINTERFACE, &Entry::Method(class, rest)) => {
                (self.class(class)?, rest)
            }
            (LDC | LDC_W | LDC2_W, &Entry::Dynamic(rest)) | (INVOKEDYNAMIC, &Entry::CallSite(rest)) => ("", rest),
            _ => return not(pool_index, "of the kind that the instruction takes"),
        };
        let &Entry::NameAndType(name, descriptor) = self.entry(rest)? else { return not(rest, "a name and type") };
        let (name, descriptor) = (self.text(name)?, self.text(descriptor)?);
        if !descriptor::is_valid(descriptor, opcode.is_invoke()) {
            return not(rest, "a well-formed descriptor");
        }
        Ok(Reference { class, name, descriptor })
    }
}

fn not<T>(index: u16, what: &str) -> Result<T> {
    malformed(format!("constant {index} is not {what}"))
}
