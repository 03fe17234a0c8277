//! Which loads an instruction may invalidate.

use hashbrown::HashSet;
use lanner_frontend::intrinsics::{Intrinsic, Linker};
use lanner_ir::{Access, Block, Fence, Function, Mutability, Op, Order, Place, Primitive, Routine, Value};
use lanner_metadata::{ClassId, Kind, Symbols};

use crate::escape::boxes::boxed_in;

/// Two accesses of different alias classes never overlap.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Alias {
    Field { holder: ClassId, offset: u32, is_final: bool },
    Element(Kind),
}

impl Alias {
    /// None for an access that must not be moved or merged.
    pub fn of(access: &Access) -> Option<Alias> {
        match access.place {
            _ if access.order != Order::Plain => None,
            Place::Field(field) if field.mutability == Mutability::CallSiteTarget => None,
            Place::Field(field) => {
                Some(Alias::Field { holder: field.holder, offset: field.offset, is_final: field.mutability.is_final() })
            }
            Place::Element => Some(Alias::Element(access.kind)),
            Place::Within(_) | Place::Heap | Place::Anywhere | Place::Native => None,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Clobber {
    One(Alias),
    Elements,
    /// Also stands for an acquire, after which other threads' stores must be seen.
    AllButFinal,
    All,
}

impl Clobber {
    pub fn of(op: &Op, symbols: &Symbols) -> Option<Clobber> {
        match op {
            Op::Store(Access { place: Place::Heap | Place::Anywhere, .. }) | Op::Atomic(..) => Some(Clobber::All),
            // No load from native memory is ever moved or merged here.
            Op::Store(Access { place: Place::Native, order: Order::Plain, .. }) => None,
            Op::Store(Access { place: Place::Within(kind), order: Order::Plain, .. }) => {
                Some(Clobber::One(Alias::Element(*kind)))
            }
            Op::Primitive(
                Primitive::Copy8 | Primitive::Copy16 | Primitive::Copy32 | Primitive::Copy64 | Primitive::TryCopy,
            )
            | Op::Routine(Routine::Widen | Routine::Narrow | Routine::NarrowWhile) => Some(Clobber::Elements),
            Op::Store(access) => Some(Alias::of(access).map_or(Clobber::AllButFinal, Clobber::One)),
            Op::Call(_) if boxed_in(op, symbols).is_some() => None,
            Op::Call(call) if symbols.method(call.method).name == "<init>" => Some(Clobber::All),
            // A method handle may stand for a constructor.
            Op::Call(call)
                if matches!(
                    Intrinsic::by_name(symbols, call.method),
                    Some(Intrinsic::Linker(Linker::ToSpecial | Linker::InvokeBasic))
                ) =>
            {
                Some(Clobber::All)
            }
            Op::Fence(Fence::Publish) | Op::Unlock => None,
            Op::Initialized(_) => Some(Clobber::AllButFinal),
            _ => op.effects().observable.then_some(Clobber::AllButFinal),
        }
    }

    pub fn hits(self, alias: Alias) -> bool {
        match (self, alias) {
            // One field may be seen as final or not, if its class was initialized during the compilation.
            (Clobber::One(Alias::Field { holder, offset, .. }), Alias::Field { holder: h, offset: o, .. }) => {
                (holder, offset) == (h, o)
            }
            (Clobber::One(written), _) => written == alias,
            (Clobber::Elements, _) => matches!(alias, Alias::Element(_)),
            (Clobber::AllButFinal, Alias::Field { is_final, .. }) => !is_final,
            _ => true,
        }
    }
}

/// What some blocks may do to the objects that existed before them. A question takes constant time.
#[derive(Default)]
pub struct Clobbers {
    /// By holder and offset.
    fields: HashSet<(ClassId, u32)>,
    /// Those that are not of one field, each once. There are few kinds.
    others: Vec<Clobber>,
}

impl Clobbers {
    /// The blocks must be in reverse postorder.
    pub fn in_blocks(f: &Function, blocks: &[Block], symbols: &Symbols) -> Clobbers {
        let mut clobbers = Clobbers::default();
        // Reverse postorder meets an allocation before the stores into it.
        let mut allocated = HashSet::<Value>::new();
        for &value in blocks.iter().flat_map(|&block| &f[block].insts) {
            let inst = &f[value];
            if matches!(inst.op, Op::New(_) | Op::NewArray(_)) {
                allocated.insert(value);
            }
            let Some(clobber) = Clobber::of(&inst.op, symbols) else { continue };
            let is_on_new = || inst.args.first().is_some_and(|object| allocated.contains(object));
            match (&inst.op, clobber) {
                (Op::Store(_), Clobber::One(_)) if is_on_new() => {}
                // A constructor writes only its own object's final fields.
                (Op::Call(call), Clobber::All) if is_on_new() && symbols.method(call.method).name == "<init>" => {
                    clobbers.add(Clobber::AllButFinal);
                }
                _ => clobbers.add(clobber),
            }
        }
        clobbers
    }

    fn add(&mut self, clobber: Clobber) {
        if let Clobber::One(Alias::Field { holder, offset, .. }) = clobber {
            self.fields.insert((holder, offset));
        } else if !self.others.contains(&clobber) {
            self.others.push(clobber);
        }
    }

    pub fn hits(&self, alias: Alias) -> bool {
        matches!(alias, Alias::Field { holder, offset, .. } if self.fields.contains(&(holder, offset)))
            || self.others.iter().any(|clobber| clobber.hits(alias))
    }

    pub fn has_element_store(&self) -> bool {
        self.others.iter().any(|clobber| matches!(clobber, Clobber::One(Alias::Element(_))))
    }
}
