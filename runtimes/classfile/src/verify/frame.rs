//! The types of the locals and of the stack.

use std::fmt;

/// The last letter of a descriptor: a primitive's, `L` for a class, or this for one that arrays also extend.
const ANY: u8 = b'A';

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slot {
    Unusable,
    /// The second slot of a long or a double.
    Half,
    Int,
    Long,
    Float,
    Double,
    Null,
    /// Dimensions, and the letter of the innermost type.
    Reference(u8, u8),
    /// From the `new` at this index, and not constructed yet.
    Unbuilt(u16),
    UnbuiltThis,
}

use Slot::*;

impl Slot {
    pub const OBJECT: Slot = Reference(0, ANY);
    pub const INSTANCE: Slot = Reference(0, b'L');

    /// The descriptor is well formed.
    pub fn of(descriptor: &str) -> Slot {
        let element = descriptor.trim_start_matches('[');
        let is_any = ["Ljava/lang/Object;", "Ljava/lang/Cloneable;", "Ljava/io/Serializable;"].contains(&element);
        match ((descriptor.len() - element.len()) as u8, element.as_bytes()[0]) {
            (dimensions, _) if is_any => Reference(dimensions, ANY),
            (dimensions @ 1.., letter) | (dimensions, letter @ b'L') => Reference(dimensions, letter),
            (_, b'J') => Long,
            (_, b'F') => Float,
            (_, b'D') => Double,
            _ => Int,
        }
    }

    pub fn of_class(name: &str) -> Slot {
        if name.starts_with('[') { Slot::of(name) } else { Slot::of(&format!("L{name};")) }
    }

    pub fn size(self) -> usize {
        1 + usize::from(matches!(self, Long | Double))
    }

    pub fn is_pointer(self) -> bool {
        matches!(self, Null | Reference(..) | Unbuilt(_) | UnbuiltThis)
    }

    /// Through how many dimensions it holds references.
    pub fn depth(self) -> u8 {
        match self {
            Reference(dimensions, b'L' | ANY) => dimensions,
            Reference(dimensions, _) => dimensions - 1,
            _ => 0,
        }
    }

    fn fits(self, wanted: Slot) -> bool {
        match (self, wanted) {
            (Null, Reference(..)) => true,
            (Reference(..), Reference(dimensions, ANY)) => self.depth() >= dimensions,
            // The class may be an interface.
            (Reference(have, ANY), Reference(dimensions, b'L')) => have == dimensions,
            _ => self == wanted,
        }
    }

    fn merge(self, other: Slot) -> Slot {
        match (self, other) {
            _ if self == other => self,
            (Null, reference @ Reference(..)) | (reference @ Reference(..), Null) => reference,
            (Reference(..), Reference(..)) => Reference(self.depth().min(other.depth()), ANY),
            _ => Unusable,
        }
    }
}

impl fmt::Display for Slot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Unusable => f.write_str("no usable value"),
            Half => f.write_str("half of a long or double"),
            Int | Long | Float | Double | Null => f.write_str(&format!("{self:?}").to_lowercase()),
            Unbuilt(_) | UnbuiltThis => f.write_str("an object that is not constructed"),
            Reference(dimensions, letter) => {
                let names = ["boolean", "byte", "char", "short", "int", "long", "float", "double"];
                let name = b"ZBCSIJFD".iter().position(|&known| known == letter).map_or("Object", |index| names[index]);
                write!(f, "{name}{}", "[]".repeat(dimensions.into()))
            }
        }
    }
}

pub type Checked<T = ()> = Result<T, String>;

#[derive(Clone)]
pub struct Frame {
    pub locals: Vec<Slot>,
    stack: Vec<Slot>,
    max_stack: usize,
}

impl Frame {
    pub fn new(locals: usize, max_stack: usize) -> Frame {
        Frame { locals: vec![Unusable; locals], stack: Vec::new(), max_stack }
    }

    pub fn catching(&self) -> Checked<Frame> {
        let mut frame = Frame { locals: self.locals.clone(), stack: Vec::new(), max_stack: self.max_stack };
        frame.push(Slot::INSTANCE).map(|()| frame)
    }

    /// Returns whether anything changed.
    pub fn merge(&mut self, other: &Frame) -> Checked<bool> {
        let mut changed = false;
        for (known, &new) in self.locals.iter_mut().zip(&other.locals).chain(self.stack.iter_mut().zip(&other.stack)) {
            let merged = known.merge(new);
            changed |= std::mem::replace(known, merged) != merged;
        }
        if self.stack.len() != other.stack.len() || self.stack.contains(&Unusable) {
            return Err("two paths meet with different stacks".into());
        }
        Ok(changed)
    }

    /// The local is within the frame.
    pub fn store(&mut self, local: usize, slot: Slot) {
        if local > 0 && self.locals[local - 1].size() == 2 {
            self.locals[local - 1] = Unusable;
        }
        self.locals[local..local + slot.size()].fill(Half);
        self.locals[local] = slot;
    }

    pub fn replace(&mut self, old: Slot, new: Slot) {
        self.locals.iter_mut().chain(&mut self.stack).filter(|slot| **slot == old).for_each(|slot| *slot = new);
    }

    pub fn push(&mut self, slot: Slot) -> Checked {
        self.extend(&[slot, Half][..slot.size()])
    }

    pub fn extend(&mut self, slots: &[Slot]) -> Checked {
        self.stack.extend(slots);
        if self.stack.len() > self.max_stack {
            return Err(format!("the stack outgrows the {} slots that the method declares", self.max_stack));
        }
        Ok(())
    }

    /// The top slots, which must be whole values.
    pub fn take(&mut self, count: usize) -> Checked<Vec<Slot>> {
        let start = self.stack.len().checked_sub(count).ok_or("the stack has too few values")?;
        if self.stack.get(start) == Some(&Half) {
            return Err("it splits a long or double".into());
        }
        Ok(self.stack.split_off(start))
    }

    /// The top value, if `test` accepts it.
    pub fn pop_if(&mut self, wanted: impl fmt::Display, test: impl FnOnce(Slot) -> bool) -> Checked<Slot> {
        self.stack.pop_if(|top| *top == Half);
        match self.stack.pop() {
            Some(top) if test(top) => Ok(top),
            Some(top) => Err(format!("it needs {wanted}, and the stack has {top}")),
            None => Err(format!("it needs {wanted}, and the stack is empty")),
        }
    }

    pub fn pop(&mut self, wanted: Slot) -> Checked<Slot> {
        self.pop_if(wanted, |top| top.fits(wanted))
    }

    pub fn apply(&mut self, operands: &[Slot], result: Option<Slot>) -> Checked {
        operands.iter().rev().try_for_each(|&operand| self.pop(operand).map(drop))?;
        result.map_or(Ok(()), |result| self.push(result))
    }
}
