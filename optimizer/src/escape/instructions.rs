//! What each instruction does to virtual objects.

use std::collections::BTreeMap;
use std::rc::Rc;

use lanner_ir::{Access, Binary, Block, Builder, Cond, Const, Fence, Op, Place, Primitive, Type, Unary, Value};
use lanner_metadata::{ClassId, Kind};

use super::Walk;
use super::boxes::boxed_in;
use super::heap::{Object, Virtual};

/// Every state lists every element.
const MAX_LENGTH: i64 = 16;
/// The VM keeps track of their instances.
const SPECIAL_CLASSES: [&str; 3] = ["java.lang.ref.Reference", "java.lang.Thread", "java.lang.ClassLoader"];

impl Walk<'_, '_, '_> {
    /// Appends it to the block, unless it is done with at compile time.
    pub(super) fn instruction(&mut self, block: Block, value: Value) {
        let op = self.f[value].op;
        if let Op::Anchor | Op::Guard(_) | Op::Poll | Op::New(_) | Op::NewArray(_) = op {
            let heap = &mut self.heaps[block];
            heap.checkpoint = self.f.state_of(value).map(|state| (state, heap.objects.clone()));
        }
        // A description is left as it is, and made afresh for each use.
        if !op.is_description() {
            if self.start_object(block, value).or_else(|| self.absorb(block, value)).is_some() {
                return;
            }
            // The state is last, so it sees what the others allocate.
            for index in 0..self.f[value].args.len() {
                let operand = self.operand(block, self.f[value].args[index]);
                self.f.set_operand(value, index, operand);
            }
        }
        if op.effects().observable && op != Op::Fence(Fence::Publish) {
            self.heaps[block].checkpoint = None;
        }
        self.f.insts_mut(block).push(value);
    }

    fn start_object(&mut self, block: Block, origin: Value) -> Option<()> {
        let (class, length) = match (self.f[origin].op, &self.f[origin].args[..]) {
            _ if self.plan.unmoved.contains(&origin) => return None,
            (Op::New(class), _) if self.is_ordinary(class) => (class, None),
            (Op::NewArray(class), &[length, _]) => {
                (class, Some(self.f.as_integer(length).filter(|count| (0..=MAX_LENGTH).contains(count))? as i32))
            }
            (Op::Call(_), _) if self.liveness.is_merged_box(origin) => return self.start_box(block, origin),
            _ => return None,
        };
        let position = self.f.position(origin);
        let object = Virtual { origin, position, class, length, fields: BTreeMap::new(), locks: 0, is_box: false };
        self.heaps[block].set(origin, Object::Virtual(Rc::new(object)));
        self.materialized.insert(origin, Vec::new());
        Some(())
    }

    fn start_box(&mut self, block: Block, origin: Value) -> Option<()> {
        let class = boxed_in(&self.f[origin].op, self.cx.meta)?;
        let field = self.cx.meta.find_field(class, "value")?;
        let access = lanner_frontend::field_access(self.cx.meta, &field);
        let (boxed, position) = (self.f[origin].args[0], self.f.position(origin));
        // Bytecode may pass any int as a short or char.
        let boxed = match field.kind {
            Kind::Short => Builder::at_end(&mut self.f, block).unary(Unary::ToShort, boxed),
            Kind::Char => Builder::at_end(&mut self.f, block).unary(Unary::ToChar, boxed),
            _ => boxed,
        };
        let fields = BTreeMap::from([(field.offset, (access, boxed))]);
        let object = Virtual { origin, position, class, length: None, fields, locks: 0, is_box: true };
        self.heaps[block].set(origin, Object::Virtual(Rc::new(object)));
        self.materialized.insert(origin, Vec::new());
        Some(())
    }

    fn is_ordinary(&self, class: ClassId) -> bool {
        let meta = &*self.cx.meta;
        meta.class(class).instance_size.is_some()
            && !meta.class(class).has_finalizer
            && !meta.ancestors(class).any(|above| SPECIAL_CLASSES.contains(&meta.class(above).name.as_str()))
    }

    fn absorb(&mut self, block: Block, value: Value) -> Option<()> {
        let inst = self.f[value].clone();
        let heap = &self.heaps[block];
        if let Op::Compare(cond) = inst.op {
            inst.args.iter().find_map(|&operand| heap.get(operand))?;
            // A box may be a cached one, and so the same as any other.
            let has_box = inst.args.iter().any(|&operand| heap.get(operand).is_some_and(|object| object.is_box));
            if has_box && self.f.as_const(inst.args[1]) != Some(Const::NULL) {
                return None;
            }
            let truth = self.f.constant(Const::Bool((inst.args[0] == inst.args[1]) == (cond == Cond::Eq)));
            self.renames.set(value, truth);
            return Some(());
        }
        let name = *inst.args.first()?;
        let object = heap.get(name)?.clone();
        match inst.op {
            Op::Store(_) | Op::Lock if object.is_box => return None,
            Op::Load(access) => {
                let place = self.place(&object, access, &inst.args)?;
                let loaded = object.field(&mut self.f, place, access);
                self.revealed_reference |= inst.ty == Type::Ref || self.f.as_const(loaded).is_some();
                self.renames.set(value, loaded);
            }
            Op::Store(access) => {
                let place = self.place(&object, access, &inst.args)?;
                let field = (Access::plain(access.place, access.kind), inst.args[access.address_operands()]);
                self.heaps[block].change(name, |changed| changed.fields.extend([(place, field)]));
            }
            Op::Fence(Fence::Reachability) => self.fence_contents(block, name),
            Op::Fence(_) => {}
            Op::Count(site) => {
                Builder::at_end(&mut self.f, block).emit(Op::CountClass(site, object.class), Type::Void, &[]);
            }
            Op::Lock if self.cx.support.lock_elision && !self.plan.really_locked.contains(&object.origin) => {
                self.heaps[block].change(name, |locked| locked.locks += 1);
            }
            Op::Unlock if object.locks > 0 => self.heaps[block].change(name, |locked| locked.locks -= 1),
            op => {
                let answer = self.answer(block, op, &object, inst.args.get(1).copied())?;
                self.renames.set(value, answer);
            }
        }
        Some(())
    }

    /// Nothing can watch a virtual object die, but it would have kept alive the real ones that it leads to.
    fn fence_contents(&mut self, block: Block, name: Value) {
        let heap = &self.heaps[block];
        let mut contents = Vec::new();
        for object in heap.references(&[name]).into_keys().filter_map(|reached| heap.get(reached)) {
            let values = object.fields.values().map(|&(_, value)| value);
            contents.extend(values.filter(|&value| self.f[value].ty == Type::Ref && heap.get(value).is_none()));
        }
        for value in contents {
            let real = self.real(block, value);
            Builder::at_end(&mut self.f, block).emit(Op::Fence(Fence::Reachability), Type::Void, &[real]);
        }
    }

    /// The offset or index. Code that cannot run may ask for one that the object does not have.
    fn place(&mut self, object: &Virtual, access: Access, args: &[Value]) -> Option<u32> {
        match access.place {
            Place::Field(field) => self.cx.meta.is_subtype(object.class, field.holder)?.then_some(field.offset),
            Place::Element => {
                let kind = self.cx.meta.class(object.class).element?;
                let index = self
                    .f
                    .as_integer(args[1])
                    .filter(|index| (0..object.length.unwrap_or(0).into()).contains(index))?;
                (kind == access.kind || (kind, access.kind) == (Kind::Boolean, Kind::Byte)).then_some(index as u32)
            }
            Place::Within(_) | Place::Heap | Place::Anywhere | Place::Native => None,
        }
    }

    /// For a question about the object's class or length.
    fn answer(&mut self, block: Block, op: Op, object: &Virtual, other: Option<Value>) -> Option<Value> {
        let meta = &mut *self.cx.meta;
        let (element, element_class) = (meta.class(object.class).element, meta.class(object.class).element_class);
        let truth = match op {
            Op::ArrayLength => return Some(self.f.constant(Const::integer(Type::Int, object.length?.into()))),
            Op::Primitive(Primitive::ClassOf) => return Some(self.f.constant(Const::Java(meta.mirror(object.class)?))),
            Op::InstanceOf(class) => meta.is_subtype(object.class, class)?,
            Op::HasClass(class) => object.class == class,
            Op::Primitive(Primitive::HasFinalizer) => false,
            Op::Primitive(Primitive::IsArray) => element.is_some(),
            Op::Primitive(Primitive::IsReferenceArray) => element == Some(Kind::Reference),
            Op::Primitive(Primitive::IsBooleanArray) => element == Some(Kind::Boolean),
            Op::Primitive(Primitive::CanStore) => match self.heaps[block].get(other?) {
                Some(stored) => meta.is_subtype(stored.class, element_class?)?,
                None => {
                    let (test, stored) = (Op::InstanceOf(element_class?), self.real(block, other?));
                    let mut b = Builder::at_end(&mut self.f, block);
                    let (is_null, fits) = (b.compare_zero(Cond::Eq, stored), b.emit(test, Type::Bool, &[stored]));
                    return Some(b.binary(Binary::Or, is_null, fits));
                }
            },
            _ => return None,
        };
        Some(self.f.constant(Const::Bool(truth)))
    }
}
