//! Installable machine code. It holds no address: the agent resolves every name.

use lanner_metadata::{Assumption, ClassId, MethodId, ObjectId};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Code {
    pub bytes: Vec<u8>,
    /// In order of `pc`.
    pub sites: Vec<Site>,
    pub relocations: Vec<Relocation>,
    /// The size of the data section, which ends where the code begins.
    pub data_size: u32,
    /// Its words, from the last backwards.
    pub data: Vec<DataConstant>,
    pub frame_size: u32,
    /// Where deoptimization may keep the frame's original return address.
    pub rescue_slot: u32,
    /// The root and all that was inlined: redefining any of them discards the code.
    pub methods: Vec<MethodId>,
    pub assumptions: Vec<Assumption>,
    /// A trap reports its speculation by its place in this list.
    pub speculations: Vec<u64>,
    pub has_unsafe_access: bool,
}

/// Code from another compilation. But for its assumptions, it keeps that one's ids, which index these tables.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Reuse {
    pub code: Code,
    pub classes: Vec<Option<ClassId>>,
    pub methods: Vec<Option<MethodId>>,
    pub objects: Vec<Option<ObjectId>>,
}

/// A routine shared by all compiled methods, installed once. Its name then stands for its address.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Stub {
    pub name: String,
    pub code: Code,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum DataConstant {
    Class(ClassId),
    Object(ObjectId),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Relocation {
    pub offset: u32,
    pub target: Address,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Address {
    /// Eight bytes: one of the VM's named values, or a stub.
    Named(String),
    /// Four bytes: the class as an object's header holds it.
    NarrowClass(ClassId),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Site {
    pub pc: u32,
    pub kind: SiteKind,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum SiteKind {
    /// One of the code installer's mark names.
    Mark(String),
    JavaCall {
        method: MethodId,
        is_direct: bool,
        debug: DebugInfo,
    },
    /// A call or jump to a named address.
    ForeignCall {
        target: String,
        debug: Option<DebugInfo>,
    },
    Poll(DebugInfo),
    /// A load that may fault on null, and where to go on.
    NullFault(u32),
    /// Where to go when the call that returns here throws.
    Handler(u32),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct DebugInfo {
    pub references: Vec<Reference>,
    /// Outermost first.
    pub frames: Vec<DebugFrame>,
    pub objects: Vec<DebugObject>,
    /// In a stub, the caller's registers that it has saved, so that the collector finds the references in them.
    pub saved_registers: Vec<SavedRegister>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct SavedRegister {
    /// A general register, by its number in instructions.
    pub register: u8,
    pub slot: Slot,
}

/// An object for the VM to make when it hands the frames to the interpreter.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DebugObject {
    pub class: ClassId,
    /// For an array.
    pub length: u32,
    pub is_box: bool,
    /// Those that are left out are zero.
    pub fields: Vec<DebugField>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DebugField {
    /// A field's offset or an element's index.
    pub place: u32,
    pub value: DebugValue,
}

/// A stack slot or register that the collector must update.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Reference {
    pub place: Location,
    /// For a pointer into an object, the place that points at its start.
    pub base: Option<Location>,
}

/// Bytes above the stack pointer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Slot(pub u32);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DebugFrame {
    pub method: MethodId,
    pub bci: u32,
    pub during_call: bool,
    pub rethrow: bool,
    pub locals: u32,
    pub stack: u32,
    /// Locals, then the operand stack, then the owners of held monitors.
    pub values: Vec<DebugValue>,
    /// A bit for each monitor, from the outermost. If it is set, the VM must lock the owner once more.
    pub nested_locks: u32,
    /// The lock record of every monitor.
    pub lock_slot: Option<Slot>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct DebugValue {
    pub kind: ValueKind,
    pub location: Location,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum ValueKind {
    Dead,
    Int,
    Long,
    Float,
    Double,
    Reference,
    /// The lanes of a Vector API object, as its only field. The VM makes their array.
    Vector,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Location {
    Stack(Slot),
    /// By the hardware's number.
    Register(u8),
    FloatRegister(u8),
    /// A primitive's bits, or null.
    Bits(i64),
    Object(ObjectId),
    /// By its place among the site's objects. If it owns a monitor, that has not been taken.
    Virtual(u32),
}
