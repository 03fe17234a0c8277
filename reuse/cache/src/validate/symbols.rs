//! Matches an entry's classes, methods and objects with a JVM's. `was` is the entry's id, and `is` the JVM's.

use hashbrown::HashSet;
use lanner_metadata::{Answer, Class, ClassId, Method, MethodId, ObjectId, Place, Question};

use super::{Checked, Validator, not_ready};
use crate::{Cause, Miss};

/// One to one.
pub struct Mapping {
    live: Vec<Option<u32>>,
    taken: HashSet<u32>,
}

impl Mapping {
    pub fn new(size: usize) -> Mapping {
        Mapping { live: vec![None; size], taken: HashSet::new() }
    }

    fn get(&self, was: u32) -> Option<u32> {
        *self.live.get(was as usize)?
    }

    /// False if either has a partner already.
    fn pair(&mut self, was: u32, is: u32) -> bool {
        let slot = &mut self.live[was as usize];
        let is_free = slot.is_none() && self.taken.insert(is);
        if is_free {
            *slot = Some(is);
        }
        is_free
    }

    pub fn covers<T>(&self, symbols: &[Option<T>]) -> bool {
        symbols.iter().zip(&self.live).all(|(symbol, live)| symbol.is_some() == live.is_some())
    }

    pub fn table<T>(self, id: fn(u32) -> T) -> Vec<Option<T>> {
        self.live.into_iter().map(|number| number.map(id)).collect()
    }
}

pub fn undefined() -> Miss {
    Miss::damaged("it names a symbol that it does not define")
}

impl Validator<'_> {
    /// A class that only a profile led to is looked for by its name. Any will do for which the facts hold.
    pub(super) fn live_class(&mut self, was: ClassId) -> Checked<ClassId> {
        if let Some(is) = self.classes.get(was.0) {
            return Ok(ClassId(is));
        }
        let Class { name, loader, .. } = self.records.class(was).ok_or_else(undefined)?;
        let sighting = self.records.sightings.iter().find(|sighting| sighting.0 == was).map(|sighting| sighting.1);
        let seen_at =
            sighting.and_then(|place| Some(Place { method: MethodId(self.methods.get(place.method.0)?), ..place }));
        match self.ask(Question::LoadedClass { name: name.clone(), loader: loader.clone(), seen_at })? {
            Answer::Class(is) => self.class(was, is).map(|()| is),
            _ => Err(not_ready(format!("{name} is not loaded"))),
        }
    }

    pub(super) fn live_method(&self, was: MethodId) -> Checked<MethodId> {
        self.methods.get(was.0).map(MethodId).ok_or_else(undefined)
    }

    pub(super) fn live_object(&self, was: ObjectId) -> Checked<ObjectId> {
        self.objects.get(was.0).map(ObjectId).ok_or_else(undefined)
    }

    /// False if only one is there.
    pub(super) fn both<T>(
        &mut self,
        was: Option<T>,
        is: Option<T>,
        pair: fn(&mut Self, T, T) -> Checked,
    ) -> Checked<bool> {
        match (was, is) {
            (Some(was), Some(is)) => pair(self, was, is).map(|()| true),
            (was, is) => Ok(was.is_none() && is.is_none()),
        }
    }

    /// A class that was not loaded then may be now: the code does without it.
    pub(super) fn declared(&mut self, was: Option<ClassId>, is: Option<ClassId>, question: &Question) -> Checked {
        match (was, is) {
            (None, _) => Ok(()),
            (Some(was), Some(is)) => self.class(was, is),
            (Some(was), None) => {
                self.latest = Some(question.clone());
                Err(not_ready(format!("{} is not loaded where it is named", self.records.class_name(was))))
            }
        }
    }

    pub(super) fn class(&mut self, was: ClassId, is: ClassId) -> Checked {
        if self.classes.get(was.0) == Some(is.0) {
            return Ok(());
        }
        let (then, now) = (self.records.class(was).ok_or_else(undefined)?, self.live.symbols.class(is));
        // Whole, so that a new field cannot be forgotten.
        let Class {
            ref name,
            superclass,
            element,
            element_class,
            is_interface,
            is_abstract,
            is_leaf,
            is_hidden,
            is_initialized,
            has_finalizer,
            instance_size,
            display_offset,
            ref loader,
            alias: _,
        } = *then;
        let changed = |cause, what: &str| Err(Miss::new(cause, format!("{name} {what}")));
        if name != now.stable_name() {
            return changed(Cause::Class, &format!("has given way to {}", now.stable_name()));
        } else if *loader != now.loader {
            return changed(Cause::Loader, "has another class loader");
        } else if !self.classes.pair(was.0, is.0) {
            return changed(Cause::Loader, "names other classes than it did");
        } else if (element, is_interface, is_abstract, is_leaf, is_hidden, has_finalizer)
            != (now.element, now.is_interface, now.is_abstract, now.is_leaf, now.is_hidden, now.has_finalizer)
        {
            return changed(Cause::Class, "has other modifiers, or has gained or lost a finalizer");
        }
        let Class { superclass: parent, element_class: member, is_initialized: is_ready, .. } = *now;
        let layout = (now.instance_size, now.display_offset);
        if !self.both(superclass, parent, Self::class)? || !self.both(element_class, member, Self::class)? {
            changed(Cause::Class, "has another superclass")
        } else if (instance_size, display_offset) != layout {
            changed(Cause::Layout, "has another size")
        } else if is_initialized && !is_ready && self.ask(Question::IsInitialized(is))? != Answer::Flag(true) {
            changed(Cause::NotReady, "is not initialized")
        } else {
            Ok(())
        }
    }

    pub(super) fn method(&mut self, was: MethodId, is: MethodId) -> Checked {
        if self.methods.get(was.0) == Some(is.0) {
            return Ok(());
        }
        let (then, now) = (self.records.method(was).ok_or_else(undefined)?, self.live.symbols.method(is).clone());
        self.class(then.holder, now.holder)?;
        // A class that is not linked shows no code size. Where that matters, the bytecode itself is a record.
        let alike =
            Method { holder: now.holder, result_class: now.result_class, code_size: now.code_size, ..then.clone() };
        if alike != now || !self.methods.pair(was.0, is.0) {
            let name = self.records.method_name(was);
            return Err(Miss::new(
                Cause::Bytecode,
                format!("the frame, modifiers or directives of {name} have changed"),
            ));
        }
        let (question, mut result) = (Question::ResultClass(is), now.result_class);
        if then.result_class.is_some()
            && result.is_none()
            && let Answer::Class(class) = self.ask(question.clone())?
        {
            result = Some(class);
        }
        self.declared(then.result_class, result, &question)
    }

    pub(super) fn object(&mut self, was: ObjectId, is: ObjectId) -> Checked {
        if self.objects.get(was.0) == Some(is.0) {
            return Ok(());
        }
        let then = self.records.objects.get(was.0 as usize).and_then(Option::as_ref).ok_or_else(undefined)?;
        let now = self.live.symbols.object(is).clone();
        self.class(then.class, now.class)?;
        if self.objects.pair(was.0, is.0) && self.both(then.mirror_of, now.mirror_of, Self::class)? {
            return Ok(());
        }
        Err(Miss::new(Cause::Constant, format!("a constant {} is another one", self.records.class_name(then.class))))
    }
}
