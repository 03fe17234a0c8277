//! The values of static final fields, found by running their classes' initializers at compile time.

mod arithmetic;
mod interpret;

use std::collections::BTreeMap;
use std::rc::Rc;

use hashbrown::HashMap;
use lanner_classfile::Classes;
use lanner_ir::{Function, Op, Place, Type};
use lanner_metadata::{ClassId, Constant, Kind, MethodId, ObjectId};

use crate::kernel::instructions;

pub struct Statics {
    root: MethodId,
    /// For each class whose initializer was started: why it could not finish, if so.
    started: HashMap<ClassId, Option<String>>,
    fields: HashMap<(ClassId, u32), Constant>,
    pub arrays: BTreeMap<ObjectId, Vec<Constant>>,
    parsed: HashMap<MethodId, Rc<Function>>,
    steps: u64,
    elements: u64,
    depth: usize,
}

fn zero(kind: Kind) -> Constant {
    match Type::of(kind) {
        Type::Int => Constant::Int(0),
        Type::Long => Constant::Long(0),
        Type::Float => Constant::Float(0),
        Type::Double => Constant::Double(0),
        _ => Constant::Null,
    }
}

impl Statics {
    pub fn new(root: MethodId) -> Statics {
        let (started, fields, arrays, parsed, steps, elements, depth) = Default::default();
        Statics { root, started, fields, arrays, parsed, steps, elements, depth }
    }

    /// Tells `classes` the values of the static final fields that `f` loads. Returns whether any was news.
    pub fn resolve(&mut self, classes: &mut Classes, f: &Function) -> bool {
        let known = classes.statics.len();
        for value in instructions(f) {
            if let Op::Load(access) = f[value].op
                && let Place::Field(field) = access.place
                && let Some(declared) =
                    classes.static_field(field.holder, field.offset).filter(|declared| declared.is_final)
            {
                self.initialize_if_own(classes, classes.symbols().method(self.root).holder);
                let is_complete = self.initialize(classes, field.holder);
                let key = (field.holder, field.offset);
                let value = match self.fields.get(&key).copied().or(declared.constant) {
                    // The rest of the initializer might have filled it.
                    Some(Constant::Object(_)) if !is_complete => None,
                    value => value.or(is_complete.then(|| zero(access.kind))),
                };
                classes.statics.extend(value.map(|value| (key, value)));
            }
        }
        classes.statics.len() > known
    }

    pub fn why_unknown(&self, class: ClassId) -> String {
        let why = self.started.get(&class).cloned().flatten().unwrap_or("it is not a plain field".into());
        format!("the field's value is not known at compile time, since {why}")
    }

    /// The JVM would run it now, and it may fill another class's table. The JDK's never do.
    fn initialize_if_own(&mut self, classes: &mut Classes, class: ClassId) {
        if !classes.is_jdk(class) {
            self.initialize(classes, class);
        }
    }

    /// False if the initializer could not finish. As in the JVM, one that is running counts as finished.
    fn initialize(&mut self, classes: &mut Classes, class: ClassId) -> bool {
        if let Some(failure) = self.started.get(&class) {
            return failure.is_none();
        }
        self.started.insert(class, None);
        if let Some(superclass) = classes.symbols().class(class).superclass {
            self.initialize_if_own(classes, superclass);
        }
        let Some(initializer) = classes.initializer(class) else { return true };
        let failure = self.call(classes, initializer, &[]).err();
        let name = &classes.symbols().class(class).name;
        self.started.insert(class, failure.map(|why| format!("the initializer of {name} {why}")));
        self.started[&class].is_none()
    }
}
