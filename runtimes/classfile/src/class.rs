//! The class file format (JVMS chapter 4).

use lanner_metadata::{Constant, Line};

use crate::descriptor::{self, is_class_name};
use crate::pool::{Entry, Pool};
use crate::verify;

pub const MAX_CLASS_BYTES: u64 = 16 << 20;
/// Java 25.
const MAX_VERSION: u16 = 69;

pub const PRIVATE: u16 = 0x2;
pub const STATIC: u16 = 0x8;
pub const FINAL: u16 = 0x10;
pub const SYNCHRONIZED: u16 = 0x20;
pub const VOLATILE: u16 = 0x40;
pub const BRIDGE: u16 = 0x40;
pub const NATIVE: u16 = 0x100;
pub const INTERFACE: u16 = 0x200;
pub const ABSTRACT: u16 = 0x400;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ClassError {
    #[error("it is not a class file")]
    NotAClass,
    #[error("it is truncated")]
    Truncated,
    #[error("it is malformed: {0}")]
    Malformed(String),
    #[error("its version is {0} (Java {java}), and the newest that Lanner reads is {MAX_VERSION} (Java 25)", java = .0 - 44)]
    TooNew(u16),
    #[error("it is over a limit: {0}")]
    OverLimit(String),
    #[error("its method {method} does not verify at bytecode {bci}: {why}")]
    Unverifiable { method: String, bci: u32, why: String },
}

pub type Result<T> = std::result::Result<T, ClassError>;

pub fn malformed<T>(why: impl Into<String>) -> Result<T> {
    Err(ClassError::Malformed(why.into()))
}

/// Names are in their internal form, with slashes.
#[derive(Debug)]
pub struct ClassFile {
    pub name: String,
    pub(crate) version: u16,
    pub(crate) flags: u16,
    pub(crate) pool: Pool,
    pub(crate) superclass: Option<String>,
    pub(crate) interfaces: Vec<String>,
    pub(crate) fields: Vec<Member>,
    pub(crate) methods: Vec<Member>,
    pub(crate) source: Option<String>,
}

#[derive(Debug)]
pub struct Member {
    pub flags: u16,
    pub name: String,
    pub descriptor: String,
    /// A static field's primitive `ConstantValue`.
    pub constant: Option<Constant>,
    pub code: Option<Code>,
}

#[derive(Debug)]
pub struct Code {
    pub max_stack: u16,
    pub max_locals: u16,
    pub bytes: Vec<u8>,
    pub catches: Vec<Catch>,
    pub lines: Vec<Line>,
}

#[derive(Debug)]
pub struct Catch {
    pub start: u32,
    pub end: u32,
    pub target: u32,
    /// A pool index, or 0 to catch all.
    pub class: u16,
}

impl Member {
    pub fn is(&self, flags: u16) -> bool {
        self.flags & flags != 0
    }
}

/// The bytes that are still to be read.
pub struct Reader<'a>(pub &'a [u8]);

impl<'a> Reader<'a> {
    pub fn take(&mut self, count: usize) -> Result<&'a [u8]> {
        self.0.split_off(..count).ok_or(ClassError::Truncated)
    }

    pub fn u8(&mut self) -> Result<u8> {
        Ok(self.take(1)?[0])
    }

    pub fn u16(&mut self) -> Result<u16> {
        Ok(u16::from(self.u8()?) << 8 | u16::from(self.u8()?))
    }

    pub fn u32(&mut self) -> Result<u32> {
        Ok(u32::from(self.u16()?) << 16 | u32::from(self.u16()?))
    }

    pub fn u64(&mut self) -> Result<u64> {
        Ok(u64::from(self.u32()?) << 32 | u64::from(self.u32()?))
    }

    fn list<T>(&mut self, mut each: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        (0..self.u16()?).map(|_| each(self)).collect()
    }

    fn attributes(&mut self, pool: &Pool, mut each: impl FnMut(&str, Reader<'a>) -> Result<()>) -> Result<()> {
        for _ in 0..self.u16()? {
            let (name, length) = (pool.text(self.u16()?)?, self.u32()?);
            match each(name, Reader(self.take(length as usize)?)) {
                Err(ClassError::Truncated) => return malformed(format!("a {name} attribute is too short")),
                other => other?,
            }
        }
        Ok(())
    }
}

/// Reads a class file and verifies its bytecode. Any bytes give a class or an error, in bounded time and memory.
pub fn read_class(bytes: &[u8]) -> Result<ClassFile> {
    if bytes.len() as u64 > MAX_CLASS_BYTES {
        return Err(ClassError::OverLimit(format!("a class file may have {} MB", MAX_CLASS_BYTES >> 20)));
    }
    if !bytes.iter().zip([0xca, 0xfe, 0xba, 0xbe]).all(|(&byte, magic)| byte == magic) {
        return Err(ClassError::NotAClass);
    }
    let mut r = Reader(bytes);
    r.take(6)?;
    let version = r.u16()?;
    if version > MAX_VERSION {
        return Err(ClassError::TooNew(version));
    }
    let pool = Pool::read(&mut r)?;
    // A name is copied at each use, so a small file could otherwise stand for gigabytes.
    let mut copied = 0;
    let mut copy = |text: &str| {
        copied += text.len() as u64;
        let over = || ClassError::OverLimit(format!("its names may add up to {} MB", MAX_CLASS_BYTES >> 20));
        (copied <= MAX_CLASS_BYTES).then(|| text.to_owned()).ok_or_else(over)
    };
    let (flags, name) = (r.u16()?, copy(pool.class(r.u16()?)?)?);
    let superclass = match r.u16()? {
        0 if name == "java/lang/Object" || name == "module-info" => None,
        index => Some(copy(pool.class(index)?)?),
    };
    let interfaces = r.list(|r| copy(pool.class(r.u16()?)?))?;
    if let Some(odd) = interfaces.iter().chain(&superclass).chain([&name]).find(|class| !is_class_name(class)) {
        return malformed(format!("{odd:?} is not the name of a class"));
    }
    let fields = r.list(|r| member(r, &pool, false, &mut copy))?;
    let methods = r.list(|r| member(r, &pool, true, &mut copy))?;
    let mut seen = hashbrown::HashSet::new();
    if let Some(twice) = fields.iter().chain(&methods).find(|member| !seen.insert((&member.name, &member.descriptor))) {
        return malformed(format!("it declares {} twice", twice.name));
    }
    drop(seen);
    let mut source = None;
    r.attributes(&pool, |name, mut r| {
        if name == "SourceFile" {
            source = Some(copy(pool.text(r.u16()?)?)?);
        }
        Ok(())
    })?;
    if !r.0.is_empty() {
        return malformed(format!("{} bytes follow its end", r.0.len()));
    }
    let class = ClassFile { name, version, flags, pool, superclass, interfaces, fields, methods, source };
    verify::class(&class).map(|()| class)
}

fn member(
    r: &mut Reader,
    pool: &Pool,
    is_method: bool,
    copy: &mut impl FnMut(&str) -> Result<String>,
) -> Result<Member> {
    let (flags, name, descriptor) = (r.u16()?, copy(pool.text(r.u16()?)?)?, copy(pool.text(r.u16()?)?)?);
    if !descriptor::is_valid(&descriptor, is_method) {
        return malformed(format!("{name} has the descriptor {descriptor:?}"));
    }
    let mut member = Member { flags, name, descriptor, constant: None, code: None };
    r.attributes(pool, |name, mut r| {
        match name {
            "Code" if is_method => member.code = Some(code(&mut r, pool)?),
            "ConstantValue" if !is_method && member.is(STATIC) => {
                member.constant = match (pool.entry(r.u16()?)?, member.descriptor.as_str()) {
                    (&Entry::Number(number @ Constant::Int(_)), "I" | "S" | "C" | "B" | "Z")
                    | (&Entry::Number(number @ Constant::Long(_)), "J")
                    | (&Entry::Number(number @ Constant::Float(_)), "F")
                    | (&Entry::Number(number @ Constant::Double(_)), "D") => Some(number),
                    (Entry::String(_), "Ljava/lang/String;") => None,
                    _ => return malformed(format!("the value of {} is not of its type", member.name)),
                }
            }
            _ => {}
        }
        Ok(())
    })?;
    if is_method && member.code.is_some() == member.is(NATIVE | ABSTRACT) {
        return malformed(format!("{} must have code unless it is native or abstract, and only then", member.name));
    }
    Ok(member)
}

fn code(r: &mut Reader, pool: &Pool) -> Result<Code> {
    let (max_stack, max_locals, length) = (r.u16()?, r.u16()?, r.u32()?);
    if !(1..=0xffff).contains(&length) {
        return malformed(format!("a method has {length} bytes of code"));
    }
    let bytes = r.take(length as usize)?.to_vec();
    let catches = r.list(|r| {
        Ok(Catch { start: r.u16()?.into(), end: r.u16()?.into(), target: r.u16()?.into(), class: r.u16()? })
    })?;
    let mut lines = Vec::new();
    r.attributes(pool, |name, mut r| {
        if name == "LineNumberTable" {
            lines.extend(r.list(|r| Ok(Line { bci: r.u16()?.into(), line: r.u16()?.into() }))?);
        }
        Ok(())
    })?;
    lines.sort_by_key(|line| line.bci);
    Ok(Code { max_stack, max_locals, bytes, catches, lines })
}
