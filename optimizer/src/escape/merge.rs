//! Where paths meet. An object stays virtual if it is so on every path. Different objects of one class become one,
//! if nothing else can tell them apart.

use std::collections::BTreeMap;
use std::rc::Rc;

use lanner_ir::{Block, Function, Op, Type, Value, Values};

use super::Walk;
use super::heap::{Heap, Object, Objects, Virtual};

/// The error holds a value for each path, which is to be made real.
type Joined<T> = Result<T, Values>;

struct Join<'j> {
    f: &'j mut Function,
    heaps: Vec<&'j Heap>,
    references: Vec<BTreeMap<Value, u32>>,
    objects: Objects,
    /// Each with its argument on every path.
    params: Vec<(Value, Values)>,
}

impl Walk<'_, '_, '_> {
    pub(super) fn merge(&mut self, block: Block, sources: &[Block]) {
        let roots = self.live_objects(block, sources[0]);
        let args: Vec<_> = sources.iter().map(|&source| std::mem::take(self.jump_args_mut(source))).collect();
        let (values, objects, params) = loop {
            let heaps: Vec<_> = sources.iter().map(|&source| &self.heaps[source]).collect();
            let references = heaps.iter().zip(&args).map(|(heap, args)| heap.references(&[&roots, &args[..]].concat()));
            let (references, objects, params) = (references.collect(), Objects::new(), Vec::new());
            let mut join = Join { f: &mut self.f, heaps, references, objects, params };
            match join.all(&roots, &args) {
                Ok(values) => break (values, join.objects, join.params),
                Err(values) => {
                    for (&source, value) in sources.iter().zip(values) {
                        self.real(source, value);
                    }
                }
            }
        };
        for (param, value) in std::mem::take(self.f.params_mut(block)).into_iter().zip(values) {
            self.renames.set(param, value);
        }
        for (param, values) in params {
            self.f.params_mut(block).push(param);
            for (&source, value) in sources.iter().zip(values) {
                self.jump_args_mut(source).push(value);
            }
        }
        let state = |&source: &Block| {
            self.heaps[source].checkpoint.as_ref().map(|(state, objects)| (*state, Rc::as_ptr(objects)))
        };
        let is_shared = sources.iter().all(|source| state(source) == state(&sources[0]));
        let checkpoint = self.heaps[sources[0]].checkpoint.clone().filter(|_| is_shared);
        self.heaps[block] = Heap { objects: Rc::new(objects), checkpoint };
    }
}

impl<'j> Join<'j> {
    /// Returns what each of the block's parameters has become.
    fn all(&mut self, roots: &[Value], args: &[Values]) -> Joined<Vec<Value>> {
        roots.iter().try_for_each(|&name| self.keep(name))?;
        (0..args[0].len()).map(|index| self.value(args.iter().map(|path| path[index]).collect())).collect()
    }

    fn value(&mut self, values: Values) -> Joined<Value> {
        if values.iter().all(|&value| value == values[0]) {
            return self.keep(values[0]).map(|()| values[0]);
        }
        let Some(objects) = self.virtuals(&values)? else { return Ok(self.real(&values)) };
        let is_alone = |(value, references): (&Value, &BTreeMap<Value, u32>)| references[value] == 1;
        if objects[0].locks > 0 || !values.iter().zip(&self.references).all(is_alone) {
            return Err(values);
        }
        let name = self.f.create(Op::Param, Type::Ref, &[]);
        self.contents(name, &objects).map(|()| name)
    }

    /// Carries over an object that every path knows by this name.
    fn keep(&mut self, name: Value) -> Joined<()> {
        if self.objects.contains_key(&name) || !self.heaps[0].objects.contains_key(&name) {
            return Ok(());
        }
        let names = Values::from_elem(name, self.heaps.len());
        if let Some(objects) = self.virtuals(&names)? {
            return self.contents(name, &objects);
        }
        let real = self.real(&names);
        self.objects.insert_mut(name, Object::Real(real));
        Ok(())
    }

    /// None if none is virtual. Otherwise all must be, and alike.
    fn virtuals(&self, values: &Values) -> Joined<Option<Vec<&'j Rc<Virtual>>>> {
        let found: Vec<_> = values.iter().zip(&self.heaps).filter_map(|(&value, &heap)| heap.get(value)).collect();
        match found.len() {
            0 => Ok(None),
            all if all == values.len() && found.iter().all(|object| object.is_shaped_like(found[0])) => Ok(Some(found)),
            _ => Err(values.clone()),
        }
    }

    fn real(&mut self, values: &Values) -> Value {
        let resolve = |(&value, heap): (&Value, &&Heap)| match heap.objects.get(&value) {
            Some(&Object::Real(real)) => real,
            _ => value,
        };
        let values: Values = values.iter().zip(&self.heaps).map(resolve).collect();
        if values.iter().all(|&value| value == values[0]) {
            return values[0];
        }
        if let Some(&(param, _)) = self.params.iter().find(|(_, args)| *args == values) {
            return param;
        }
        let param = self.f.create(Op::Param, self.f[values[0]].ty, &[]);
        self.params.push((param, values));
        param
    }

    fn contents(&mut self, name: Value, objects: &[&Rc<Virtual>]) -> Joined<()> {
        // A cycle ends at this.
        self.objects.insert_mut(name, Object::Virtual(objects[0].clone()));
        let mut joined = Virtual::clone(objects[0]);
        joined.fields = objects.iter().flat_map(|object| object.fields.clone()).collect();
        for (&place, (access, value)) in &mut joined.fields {
            let values = objects.iter().map(|object| object.field(self.f, place, *access)).collect();
            *value = self.value(values)?;
        }
        self.objects.insert_mut(name, Object::Virtual(Rc::new(joined)));
        Ok(())
    }
}
