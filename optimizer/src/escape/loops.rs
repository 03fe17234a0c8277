//! Loops. The header assumes what the plan does not rule out, and the latch checks it.

use std::rc::Rc;

use lanner_ir::{Access, Block, Value};

use super::Walk;
use super::heap::{Heap, Object, Virtual};

pub struct Header {
    block: Block,
    roots: Vec<Value>,
    /// The original ones. One that names a virtual object takes whichever the latch passes.
    params: Vec<Value>,
    heap: Heap,
    /// One for each parameter that was added.
    fields: Vec<CarriedField>,
}

/// A field that the loop changes, so that a parameter carries it from one iteration to the next.
struct CarriedField {
    object: Value,
    place: u32,
    access: Access,
}

impl Walk<'_, '_, '_> {
    pub(super) fn open_loop(&mut self, block: Block, preheader: Block) {
        let roots = self.live_objects(block, preheader);
        let args = std::mem::take(self.jump_args_mut(preheader));
        let all = [&roots, &args[..]].concat();
        while let Some(name) = self.must_be_real(block, preheader, &all, &args) {
            self.real(preheader, name);
        }
        let before = self.heaps[preheader].clone();
        let mut heap = Heap::default();
        before.references(&all).into_keys().for_each(|name| heap.set(name, before.objects[&name].clone()));

        let params = std::mem::take(self.f.params_mut(block));
        for (&param, &arg) in params.iter().zip(&args) {
            if let Some(object) = before.get(arg) {
                Rc::make_mut(&mut heap.objects).remove_mut(&arg);
                heap.set(param, Object::Virtual(object.clone()));
            } else {
                self.f.params_mut(block).push(param);
                self.pass(preheader, arg);
            }
        }
        let mut fields = Vec::new();
        for (name, object) in virtuals(&heap) {
            for (place, access) in self.plan.changing.get(&(block, object.origin)).cloned().unwrap_or_default() {
                let initial = object.field(&mut self.f, place, access);
                self.pass(preheader, initial);
                let ty = self.f[initial].ty;
                let param = self.f.add_param(block, ty);
                heap.change(name, |changed| changed.fields.extend([(place, (access, param))]));
                fields.push(CarriedField { object: name, place, access });
            }
        }
        self.heaps[block] = heap.clone();
        self.open_loops.insert(block, Header { block, roots, params, heap, fields });
    }

    fn must_be_real(&self, header: Block, preheader: Block, all: &[Value], args: &[Value]) -> Option<Value> {
        let heap = &self.heaps[preheader];
        heap.references(all).into_iter().find_map(|(name, count)| {
            let object = heap.get(name)?;
            let key = (header, object.origin);
            if self.plan.real_in_loop.contains(&key) || (args.contains(&name) && (count > 1 || object.locks > 0)) {
                return Some(name);
            }
            let changing = self.plan.changing.get(&key)?.keys().filter_map(|place| object.fields.get(place));
            changing.map(|&(_, value)| value).find(|&value| heap.get(value).is_some())
        })
    }

    /// Adds an argument to the block's jump.
    fn pass(&mut self, block: Block, value: Value) {
        let value = self.real(block, value);
        self.jump_args_mut(block).push(value);
    }

    pub(super) fn close_loop(&mut self, header: &Header, latch: Block) {
        let args = std::mem::take(self.jump_args_mut(latch));
        let successor = |name| header.params.iter().position(|&param| param == name).map_or(name, |index| args[index]);
        for (_, &arg) in header.params.iter().zip(&args).filter(|&(&param, _)| header.heap.get(param).is_none()) {
            self.pass(latch, arg);
        }
        for &CarriedField { object: name, place, access } in &header.fields {
            if let Some(object) = self.heaps[latch].get(successor(name)) {
                let value = object.field(&mut self.f, place, access);
                self.pass(latch, value);
            }
        }

        let heap = &self.heaps[latch];
        let references = heap.references(&[&header.roots, &args[..]].concat());
        for (name, before) in virtuals(&header.heap) {
            let key = (header.block, before.origin);
            let is_alone = !header.params.contains(&name) || references.get(&successor(name)) == Some(&1);
            let Some(after) = heap.get(successor(name)).filter(|after| is_alone && after.is_shaped_like(&before))
            else {
                self.plan.real_in_loop.insert(key);
                self.must_retry = true;
                continue;
            };
            for (&place, &(access, _)) in before.fields.iter().chain(&after.fields) {
                if before.field(&mut self.f, place, access) != after.field(&mut self.f, place, access)
                    && !header.fields.iter().any(|field| field.object == name && field.place == place)
                {
                    self.plan.changing.entry(key).or_default().insert(place, access);
                    self.must_retry = true;
                }
            }
        }
    }
}

fn virtuals(heap: &Heap) -> Vec<(Value, Rc<Virtual>)> {
    heap.objects.keys().filter_map(|&name| Some((name, heap.get(name)?.clone()))).collect()
}
