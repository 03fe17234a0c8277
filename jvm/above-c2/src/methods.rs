//! Methods' names, each stored once.

use std::hash::{Hash, Hasher};
use std::rc::Rc;

use hashbrown::HashMap;

/// Two of these with one name are one pointer, so they are cheap to copy, hash and compare.
#[derive(Clone, Debug, Eq)]
pub struct Method(Rc<String>);

impl Method {
    pub fn name(&self) -> &str {
        &self.0
    }
}

impl PartialEq for Method {
    fn eq(&self, other: &Method) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
    }
}

impl Hash for Method {
    fn hash<H: Hasher>(&self, state: &mut H) {
        Rc::as_ptr(&self.0).hash(state);
    }
}

pub fn names<'a>(methods: impl IntoIterator<Item = &'a Method>) -> Vec<String> {
    methods.into_iter().map(|method| method.name().to_owned()).collect()
}

#[derive(Default)]
pub struct MethodTable(HashMap<String, Method>);

impl MethodTable {
    pub fn get(&mut self, name: &str) -> Method {
        self.0.entry_ref(name).or_insert_with(|| Method(Rc::new(name.into()))).clone()
    }

    /// An application may define new classes for ever.
    pub fn forget_unused(&mut self) {
        self.0.retain(|_, method| Rc::strong_count(&method.0) > 1);
    }
}
