//! Which loads an instruction may invalidate.

use hashbrown::HashSet;
use lanner_ir::{Access, Block, Fence, Function, Mutability, Op, Order, Place, Primitive, Routine};
use lanner_metadata::{ClassId, Kind, Symbols};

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
            Place::Field(it) => {
                Some(Alias::Field { holder: it.holder, offset: it.offset, is_final: it.mutability.is_final() })
            }
            Place::Element => Some(Alias::Element(access.kind)),
            Place::Within(_) | Place::Heap | Place::Anywhere => None,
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
            Op::Store(Access { place: Place::Within(kind), order: Order::Plain, .. }) => {
                Some(Clobber::One(Alias::Element(*kind)))
            }
            Op::Primitive(
                Primitive::Copy8 | Primitive::Copy16 | Primitive::Copy32 | Primitive::Copy64 | Primitive::TryCopy,
            )
            | Op::Routine(Routine::Widen | Routine::Narrow) => Some(Clobber::Elements),
            Op::Store(access) => Some(Alias::of(access).map_or(Clobber::AllButFinal, Clobber::One)),
            _ if crate::escape::boxes::boxed_in(op, symbols).is_some() => None,
            Op::Call(call) if symbols.method(call.method).name == "<init>" => Some(Clobber::All),
            // A method handle may stand for a constructor.
            Op::Call(call) if symbols.method(call.method).name == "linkToSpecial" => Some(Clobber::All),
            Op::Call(call) if symbols.method(call.method).name == "invokeBasic" => Some(Clobber::All),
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

    /// What any of these blocks may do to the objects that existed before them.
    pub fn in_blocks(f: &Function, blocks: &[Block], symbols: &Symbols) -> Vec<Clobber> {
        let insts = || blocks.iter().flat_map(|&block| &f[block].insts);
        let made: HashSet<_> = insts().filter(|&&it| matches!(f[it].op, Op::New(_) | Op::NewArray(_))).collect();
        let mut all = Vec::new();
        for inst in insts().map(|&it| &f[it]) {
            let is_on_new = inst.args.first().is_some_and(|it| made.contains(it));
            let clobber = match (inst.op, Clobber::of(&inst.op, symbols)) {
                (Op::Store(_), Some(Clobber::One(_))) if is_on_new => None,
                // A constructor writes only its own object's final fields.
                (Op::Call(call), _) if is_on_new && symbols.method(call.method).name == "<init>" => {
                    Some(Clobber::AllButFinal)
                }
                (_, clobber) => clobber,
            };
            all.extend(clobber.filter(|it| !all.contains(it)));
        }
        all
    }
}
