//! What is known about a reference.

use lanner_metadata::{ClassId, Kind, Symbols};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RefType {
    pub non_null: bool,
    /// Unless it is null, it is an instance of this.
    pub class: Option<ClassId>,
    /// And of no subtype.
    pub exact: bool,
}

impl RefType {
    pub const NON_NULL: RefType = RefType { non_null: true, class: None, exact: false };

    pub fn exactly(class: ClassId) -> RefType {
        RefType { non_null: true, class: Some(class), exact: true }
    }

    pub fn exact_class(self) -> Option<ClassId> {
        self.class.filter(|_| self.exact)
    }

    /// The kind of its elements, if it is known to be an array.
    pub fn element(self, symbols: &Symbols) -> Option<Kind> {
        symbols.class(self.class?).element
    }
}
