//! The objects that exist only in values at one point: making them real, and describing them in states.

use std::collections::BTreeMap;
use std::rc::Rc;

use hashbrown::{HashMap, HashSet};
use lanner_ir::{Access, Block, Builder, Const, Fence, Function, Op, Place, Position, Resume, Type, Value, Values};
use lanner_metadata::ClassId;
use rpds::RedBlackTreeMap;

use super::Walk;

#[derive(Clone)]
pub struct Virtual {
    /// The allocation.
    pub origin: Value,
    pub position: Option<Position>,
    pub class: ClassId,
    pub length: Option<i32>,
    /// By offset or index. The rest are zero.
    pub fields: BTreeMap<u32, (Access, Value)>,
    pub locks: u32,
    /// It came from `valueOf`, which may give a cached object. So only that call can make it real.
    pub is_box: bool,
}

impl Virtual {
    pub fn field(&self, f: &mut Function, place: u32, access: Access) -> Value {
        self.fields.get(&place).map_or_else(|| f.constant(Const::zero(Type::of(access.kind))), |&(_, value)| value)
    }

    pub fn is_shaped_like(&self, other: &Virtual) -> bool {
        (self.class, self.length, self.locks, self.is_box) == (other.class, other.length, other.locks, other.is_box)
    }

    fn set_fields(&self, f: &Function) -> Vec<(u32, Access, Value)> {
        let is_set = |value: Value| f.as_const(value) != Some(Const::zero(f[value].ty));
        let fields = self.fields.iter().map(|(&place, &(access, value))| (place, access, value));
        fields.filter(|&(_, _, value)| is_set(value)).collect()
    }
}

#[derive(Clone)]
pub enum Object {
    Virtual(Rc<Virtual>),
    Real(Value),
}

/// By name. It is ordered, so that the result depends on nothing but the function. It is persistent, since every
/// checkpoint keeps a version, and copying all objects for each would take quadratic time.
pub type Objects = RedBlackTreeMap<Value, Object>;

#[derive(Clone, Default)]
pub struct Heap {
    pub objects: Rc<Objects>,
    /// A state since which nothing has happened that the interpreter could not do again, and the objects as they were.
    pub checkpoint: Option<(Value, Rc<Objects>)>,
}

impl Heap {
    pub fn get(&self, name: Value) -> Option<&Rc<Virtual>> {
        if let Some(Object::Virtual(object)) = self.objects.get(&name) { Some(object) } else { None }
    }

    pub fn set(&mut self, name: Value, object: Object) {
        Rc::make_mut(&mut self.objects).insert_mut(name, object);
    }

    pub fn change(&mut self, name: Value, change: impl FnOnce(&mut Virtual)) {
        if let Some(Object::Virtual(object)) = Rc::make_mut(&mut self.objects).get_mut(&name) {
            change(Rc::make_mut(object));
        }
    }

    /// Every object that the roots lead to, and in how many ways.
    pub fn references(&self, roots: &[Value]) -> BTreeMap<Value, u32> {
        let mut counts = BTreeMap::new();
        let mut work = roots.to_vec();
        while let Some(name) = work.pop() {
            let Some(object) = self.objects.get(&name) else { continue };
            let count = counts.entry(name).or_insert(0);
            *count += 1;
            if let (1, Object::Virtual(object)) = (*count, object) {
                work.extend(object.fields.values().map(|&(_, value)| value));
            }
        }
        counts
    }

    /// The virtual objects that `name` leads to, each after those that it holds.
    fn innermost_first(&self, name: Value, seen: &mut HashSet<Value>, order: &mut Vec<(Value, Rc<Virtual>)>) {
        if let Some(object) = self.get(name)
            && seen.insert(name)
        {
            object.fields.values().for_each(|field| self.innermost_first(field.1, seen, order));
            order.push((name, object.clone()));
        }
    }
}

impl Walk<'_, '_, '_> {
    /// The value as an instruction at the end of `block` can take it.
    pub(super) fn operand(&mut self, block: Block, value: Value) -> Value {
        if self.f[value].ty != Type::State {
            return self.real(block, value);
        }
        let parts = self.f.state(value);
        if let (Resume::Throwing, &[exception]) = (parts.frame.resume, parts.stack) {
            self.real(block, exception);
        }
        let objects = self.heaps[block].objects.clone();
        if objects.is_empty() { value } else { self.describe(block, &objects, value, &mut HashMap::new()) }
    }

    pub(super) fn real(&mut self, block: Block, value: Value) -> Value {
        if self.heaps[block].get(value).is_some() {
            self.allocate(block, value);
        }
        if let Some(&Object::Real(real)) = self.heaps[block].objects.get(&value) { real } else { value }
    }

    /// Each object is filled before the next is allocated, so that its stores need no barriers.
    fn allocate(&mut self, block: Block, name: Value) {
        let mut order = Vec::new();
        self.heaps[block].innermost_first(name, &mut HashSet::new(), &mut order);
        let checkpoint = self.heaps[block].checkpoint.clone();
        let state = checkpoint.map(|(state, objects)| self.describe(block, &objects, state, &mut HashMap::new()));
        let mut waiting = Vec::new();
        for (name, object) in order {
            let stays = state.is_none() || object.is_box;
            if stays {
                self.plan.unmoved.insert(object.origin);
            } else if object.locks > 0 {
                self.plan.really_locked.insert(object.origin);
            }
            self.must_retry |= stays || object.locks > 0;
            self.materialized.entry(object.origin).or_default().push(block);

            self.f.here = object.position;
            let mut b = Builder::at_end(&mut self.f, block);
            let args: Values = object.length.map(|length| b.int(length)).into_iter().chain(state).collect();
            let op = if object.length.is_some() { Op::NewArray(object.class) } else { Op::New(object.class) };
            let real = b.emit(op, Type::Ref, &args);
            self.heaps[block].set(name, Object::Real(real));
            waiting.extend(object.set_fields(&self.f).into_iter().map(|field| (real, field)));
            // In a cycle, a store waits for the object that it stores.
            let ready: Vec<_> = waiting.extract_if(.., |(_, field)| self.heaps[block].get(field.2).is_none()).collect();
            for &(holder, (place, access, value)) in &ready {
                let value = self.real(block, value);
                let mut b = Builder::at_end(&mut self.f, block);
                let index = (access.place == Place::Element).then(|| b.int(place as i32));
                let args: Values = [Some(holder), index, Some(value)].into_iter().flatten().collect();
                b.emit(Op::Store(access), Type::Void, &args);
            }
            // In place of the constructor's.
            if !ready.is_empty() {
                Builder::at_end(&mut self.f, block).emit(Op::Fence(Fence::Publish), Type::Void, &[real]);
            }
        }
        self.f.here = None;
    }

    /// A state, or a value in one, with each name replaced by what it stands for.
    fn describe(
        &mut self,
        block: Block,
        objects: &Objects,
        value: Value,
        done: &mut HashMap<Value, Option<Value>>,
    ) -> Value {
        if !matches!(self.f[value].ty, Type::Ref | Type::State) {
            return value;
        }
        let object = match objects.get(&value) {
            Some(&Object::Real(real)) => return real,
            Some(Object::Virtual(object)) => Some(object),
            None if self.f[value].op.is_description() && self.liveness.is_tracked(value) => None,
            None => return value,
        };
        let (op, ty, mut args) = match object {
            None => (self.f[value].op, self.f[value].ty, Values::from_slice(&self.f[value].args)),
            Some(object) => {
                let number = *self.numbers.entry(value).or_insert_with(|| self.cx.next_virtual());
                let mut b = Builder::at_end(&mut self.f, block);
                let mut args = Values::from_slice(&[b.int(object.length.unwrap_or(0))]);
                for (place, _, value) in object.set_fields(b.f) {
                    args.extend([b.int(place as i32), value]);
                }
                (
                    Op::Virtual(lanner_ir::Virtual { class: object.class, number, is_box: object.is_box }),
                    Type::Ref,
                    args,
                )
            }
        };
        match done.insert(value, None) {
            Some(Some(described)) => {
                done.insert(value, Some(described));
                return described;
            }
            Some(None) => return Builder::at_end(&mut self.f, block).emit(op, ty, &[]),
            None => {}
        }
        args.iter_mut().for_each(|arg| *arg = self.describe(block, objects, *arg, done));
        let is_unchanged = object.is_none() && args == self.f[value].args;
        let described = if is_unchanged { value } else { Builder::at_end(&mut self.f, block).emit(op, ty, &args) };
        done.insert(value, Some(described));
        described
    }
}
