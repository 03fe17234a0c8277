//! Classes, methods and constant objects, numbered in the order in which a compilation met them.

use serde::{Deserialize, Serialize};

use crate::Signature;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct ClassId(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct MethodId(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct ObjectId(pub u32);

/// How a field or an array element is stored.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, strum::Display, strum::EnumString, strum::EnumIter,
)]
#[strum(serialize_all = "snake_case")]
pub enum Kind {
    Boolean,
    Byte,
    Char,
    Short,
    Int,
    Long,
    Float,
    Double,
    Reference,
}

impl Kind {
    /// For references, it is that of `Object[]`.
    pub fn array_descriptor(self) -> &'static str {
        match self {
            Kind::Boolean => "[Z",
            Kind::Byte => "[B",
            Kind::Char => "[C",
            Kind::Short => "[S",
            Kind::Int => "[I",
            Kind::Long => "[J",
            Kind::Float => "[F",
            Kind::Double => "[D",
            Kind::Reference => "[Ljava/lang/Object;",
        }
    }

    /// The logarithm of a primitive's size in bytes.
    pub fn shift(self) -> u32 {
        match self {
            Kind::Boolean | Kind::Byte => 0,
            Kind::Char | Kind::Short => 1,
            Kind::Int | Kind::Float => 2,
            Kind::Long | Kind::Double | Kind::Reference => 3,
        }
    }
}

/// Floats are kept as bits, so that constants compare and hash exactly.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Constant {
    Int(i32),
    Long(i64),
    Float(u32),
    Double(u64),
    Null,
    Object(ObjectId),
}

impl Constant {
    pub fn is_zero(self) -> bool {
        matches!(self, Constant::Int(0) | Constant::Long(0) | Constant::Float(0) | Constant::Double(0) | Constant::Null)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Class {
    /// As `Class.getName` gives it.
    pub name: String,
    /// `Object` for arrays; none for `Object` and for interfaces.
    pub superclass: Option<ClassId>,
    /// For arrays.
    pub element: Option<Kind>,
    /// For arrays of references.
    pub element_class: Option<ClassId>,
    pub is_interface: bool,
    pub is_abstract: bool,
    /// It can have no subtype.
    pub is_leaf: bool,
    pub is_hidden: bool,
    pub is_initialized: bool,
    pub has_finalizer: bool,
    /// In bytes. None if only the VM may allocate it.
    pub instance_size: Option<u32>,
    /// Where a subtype's class record names this class. None if it has to be searched for.
    pub display_offset: Option<u32>,
    /// The class of its loader. Empty for the boot loader.
    #[serde(default)]
    pub loader: String,
    /// For a hidden class, whose name holds an address: the name with a digest of the class in its place.
    #[serde(default)]
    pub alias: Option<String>,
}

impl Class {
    /// The same in every run.
    pub fn stable_name(&self) -> &str {
        self.alias.as_ref().unwrap_or(&self.name)
    }
}

/// What annotations and `CompileCommand` directives say about inlining a method.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Inlining {
    Forced,
    Allowed,
    #[default]
    Forbidden,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Method {
    pub holder: ClassId,
    pub name: String,
    pub descriptor: String,
    pub is_static: bool,
    pub is_synchronized: bool,
    /// No subclass can override it.
    pub is_statically_bound: bool,
    /// The VM itself lists it as an intrinsic, so its name is not some other loader's look-alike.
    pub is_intrinsic: bool,
    pub is_caller_sensitive: bool,
    pub uses_reserved_stack: bool,
    pub inlining: Inlining,
    /// Zero for native and abstract methods, and for those of unlinked classes.
    pub code_size: u32,
    pub max_locals: u32,
    pub max_stack: u32,
    /// The declared class of the result, if loaded.
    pub result_class: Option<ClassId>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Object {
    pub class: ClassId,
    /// For arrays, where the `Vm` gives it unasked. A JVM does not, since a length can be a secret.
    pub length: Option<u32>,
    /// For a `Class` object that is not a primitive's.
    pub mirror_of: Option<ClassId>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Symbols {
    pub classes: Vec<Class>,
    pub methods: Vec<Method>,
    pub objects: Vec<Object>,
}

impl Symbols {
    pub fn class(&self, id: ClassId) -> &Class {
        &self.classes[id.0 as usize]
    }

    pub fn method(&self, id: MethodId) -> &Method {
        &self.methods[id.0 as usize]
    }

    pub fn object(&self, id: ObjectId) -> &Object {
        &self.objects[id.0 as usize]
    }

    /// `pkg.Class.method(descriptor)`.
    pub fn method_name(&self, id: MethodId) -> String {
        let method = self.method(id);
        format!("{}.{}{}", self.class(method.holder).name, method.name, method.descriptor)
    }

    /// As [`Symbols::method_name`], but the same in every run.
    pub fn stable_name(&self, id: MethodId) -> String {
        let method = self.method(id);
        format!("{}.{}{}", self.class(method.holder).stable_name(), method.name, method.descriptor)
    }

    pub fn extend(&mut self, more: Symbols) {
        self.classes.extend(more.classes);
        self.methods.extend(more.methods);
        self.objects.extend(more.objects);
    }
}

impl Method {
    /// With the receiver, if any, as the first parameter.
    pub fn signature(&self) -> Signature {
        let mut signature = Signature::parse(&self.descriptor);
        if !self.is_static {
            signature.parameters.insert(0, Kind::Reference);
        }
        signature
    }
}
