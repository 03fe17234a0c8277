//! Appends the object's read-only data to the code, and resolves its relocations.

use dynasmrt::DynasmApi;
use hashbrown::HashMap;
use lanner_metadata::{ClassId, ObjectId};
use lanner_protocol::{Address, DataConstant, Relocation};
use object::elf::{R_X86_64_32, R_X86_64_PC32, R_X86_64_PLT32};
use object::{File, Object, ObjectSection, ObjectSymbol, RelocationFlags, RelocationTarget, SectionIndex};

use super::assembler::{Assembler, FILLER, Relative};
use crate::{Config, Error, Result};

const CALL: u8 = 0xe8;

impl From<object::Error> for Error {
    fn from(error: object::Error) -> Self {
        Error::Contract(error.to_string())
    }
}

/// LLVM's code is already in `a`, at `start`.
pub fn link(a: &mut Assembler, config: &Config, file: &File, start: u32) -> Result<()> {
    let text = file.section_by_name(".text").ok_or_else(|| Error::Contract("there is no code".into()))?.index();
    let mut linker = Linker { a, config, file, sections: vec![(text, start)], externals: HashMap::new() };
    let mut next = 0;
    while let Some(&(index, base)) = linker.sections.get(next) {
        next += 1;
        for (offset, relocation) in file.section_by_index(index)?.relocations() {
            linker.relocate(base + offset as u32, &relocation)?;
        }
    }
    Ok(())
}

struct Linker<'a> {
    a: &'a mut Assembler,
    config: &'a Config,
    file: &'a File<'a>,
    /// Those that are placed, and where.
    sections: Vec<(SectionIndex, u32)>,
    externals: HashMap<&'a str, i64>,
}

impl<'a> Linker<'a> {
    fn relocate(&mut self, at: u32, relocation: &object::Relocation) -> Result<()> {
        let (RelocationTarget::Symbol(symbol), RelocationFlags::Elf { r_type }) =
            (relocation.target(), relocation.flags())
        else {
            return Err(Error::Contract("a relocation has no symbol".into()));
        };
        let symbol = self.file.symbol_by_index(symbol)?;
        let name = symbol.name()?;
        let target = match (r_type, symbol.section_index(), numbered(name, "narrow.")) {
            (R_X86_64_32, None, Some(class)) if relocation.addend() == 0 => {
                self.a.code.relocations.push(Relocation { offset: at, target: Address::NarrowClass(ClassId(class)) });
                // Only the data section tells the VM that the code needs this class.
                self.a.data(DataConstant::Class(ClassId(class)));
                return Ok(());
            }
            (R_X86_64_PLT32, None, _) if is_in_code_cache(name) && self.a.code.bytes[at as usize - 1] == CALL => {
                self.a.pc = at - 1;
                self.a.foreign(Relative::Call, name.trim_start_matches("call."), None);
                return Ok(());
            }
            (R_X86_64_PC32, Some(section), _) => i64::from(self.place(section, at)?) + symbol.address() as i64,
            (R_X86_64_PC32 | R_X86_64_PLT32, None, None) => self.external(name)?,
            _ => return Err(Error::Contract(format!("a relocation of type {r_type} to {name}"))),
        };
        self.a.pc = at;
        self.a.push_i32((target + relocation.addend() - i64::from(at)) as i32);
        Ok(())
    }

    /// `user` is where the section's address is needed.
    fn place(&mut self, index: SectionIndex, user: u32) -> Result<u32> {
        let section = self.file.section_by_index(index)?;
        if section.align() as i64 > self.config.code_alignment && self.sections[0].0 != index {
            allow_unaligned(&mut self.a.code.bytes[..user as usize]);
        }
        if let Some(&(_, base)) = self.sections.iter().find(|placed| placed.0 == index) {
            return Ok(base);
        }
        let bytes = section.data()?;
        self.a.out_of_line(|a| a.align(section.align().max(1) as usize, FILLER));
        let base = self.a.out_of_line(|a| a.extend(bytes));
        self.sections.push((index, base));
        Ok(base)
    }

    fn external(&mut self, name: &'a str) -> Result<i64> {
        if let Some(&known) = self.externals.get(name) {
            return Ok(known);
        }
        let function = match name {
            "fmod" => Some("SharedRuntime::drem"),
            "fmodf" => Some("SharedRuntime::frem"),
            _ => name.strip_prefix("call."),
        };
        let target = if let Some(function) = function {
            // The function may be anywhere in the address space.
            self.a
                .out_of_line(|a| {
                    asm!(a; jmp QWORD [rip]);
                    a.address(function);
                })
                .into()
        } else if let Some(value) = name.strip_prefix("value.") {
            self.a.out_of_line(|a| a.align(8, FILLER));
            self.a.out_of_line(|a| a.address(value)).into()
        } else if let Some(class) = numbered(name, "class.") {
            self.a.data(DataConstant::Class(ClassId(class)))
        } else if let Some(object) = numbered(name, "object.") {
            self.a.data(DataConstant::Object(ObjectId(object)))
        } else {
            return Err(Error::Contract(format!("the code calls {name}")));
        };
        self.externals.insert(name, target);
        Ok(target)
    }
}

/// So a direct call reaches it.
fn is_in_code_cache(symbol: &str) -> bool {
    symbol.starts_with("call.lanner::") || (symbol.starts_with("call.StubRoutines::") && symbol.contains("_arraycopy"))
}

fn numbered(name: &str, prefix: &str) -> Option<u32> {
    name.strip_prefix(prefix)?.parse().ok()
}

/// The VM aligns code to 32 bytes, so a constant of 64 may straddle. Only `vmovaps`, `vmovapd` and `vmovdqa` mind;
/// if the instruction whose displacement follows `code` is one, it becomes its unaligned twin.
///
/// No shorter encoding can match: a VEX prefix would put 0xc4 or 0xc5 where the map or `vvvv` is tested.
fn allow_unaligned(code: &mut [u8]) {
    const EVEX: u8 = 0x62;
    if let [.., EVEX, map, prefix, _, opcode, _] = code
        && *map & 0x0f == 1
        && *prefix & 0x7c == 0x7c
    {
        match (*opcode, *prefix & 3) {
            (0x28, _) => *opcode = 0x10,
            (0x6f, 1) => *prefix ^= 3,
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    fn rewritten(mut code: [u8; 6]) -> [u8; 6] {
        super::allow_unaligned(&mut code);
        code
    }

    #[test]
    fn only_aligned_wide_loads_are_rewritten() {
        // vmovaps to vmovups, and vmovdqa64 to vmovdqu64.
        assert_eq!(rewritten([0x62, 0xf1, 0x7c, 0x48, 0x28, 0x05]), [0x62, 0xf1, 0x7c, 0x48, 0x10, 0x05]);
        assert_eq!(rewritten([0x62, 0xf1, 0xfd, 0x48, 0x6f, 0x05]), [0x62, 0xf1, 0xfe, 0x48, 0x6f, 0x05]);
        // vpaddd, and a VEX vmovdqa behind an instruction that ends in what looks like a prefix.
        for other in [[0x62, 0xf1, 0x7d, 0x48, 0xfe, 0x05], [0x62, 0xf1, 0xc5, 0xfd, 0x6f, 0x05]] {
            assert_eq!(rewritten(other), other);
        }
    }
}
