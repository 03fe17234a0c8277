//! The classes and fields that redaction knows by name. Only the JDK can define a class under `java`.

use lanner_metadata::{Class, Field};

pub const STRING: &str = "java.lang.String";
pub const ENUM: &str = "java.lang.Enum";
pub const CONCATENATION: &str = "java.lang.StringConcatHelper$StringConcatBase";
pub const NATIVE_SEGMENT: &str = "jdk.internal.foreign.NativeMemorySegmentImpl";

/// Its classes describe species and operators. A vector's lanes are in a field of a class in `java.base`.
const VECTOR_API: &str = "jdk.incubator.vector.";
const JDK_PREFIXES: [&str; 3] = ["java.", "jdk.", "sun."];
/// The numbers in these classes are modifiers, flags, counts of parameters, offsets and sizes of layouts.
const LINKAGE_PREFIXES: [&str; 7] = [
    VECTOR_API,
    "java.lang.invoke.",
    "java.lang.reflect.",
    "sun.invoke.",
    "jdk.internal.reflect.",
    "jdk.internal.foreign.layout.",
    "java.util.stream.StreamOpFlag",
];
/// The fields of these classes hold the arguments that a program bound into a method handle.
const BOUND_HANDLE_PREFIX: &str = "java.lang.invoke.BoundMethodHandle$Species_";
/// How javac and Kotlin name the array that maps an enum's ordinals to the cases of a switch.
const SWITCH_MAP_PREFIXES: [&str; 2] = ["$SwitchMap$", "$EnumSwitchMapping$"];

pub fn is_in_jdk(class: &Class) -> bool {
    class.loader.is_empty() && JDK_PREFIXES.iter().any(|prefix| class.name.starts_with(prefix))
}

pub fn is_in_vector_api(class: &Class) -> bool {
    is_in_jdk(class) && class.name.starts_with(VECTOR_API)
}

/// Whether its fields describe classes, members and the like, and never hold a value of the program's.
pub fn is_linkage(class: &Class) -> bool {
    let name = &class.name;
    // A hidden class may be a lambda, whose fields are what it captured.
    if !is_in_jdk(class) || class.is_hidden || name.starts_with(BOUND_HANDLE_PREFIX) {
        return false;
    }
    let is_field_updater = name.starts_with("java.util.concurrent.atomic.") && name.contains("FieldUpdater$");
    name == "java.lang.Class" || is_field_updater || LINKAGE_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
}

/// The narrower boxes and the floats need no mention, since their values never count as masks.
pub fn is_box(class: &Class) -> bool {
    matches!(class.name.as_str(), "java.lang.Integer" | "java.lang.Long")
}

pub fn is_enum_switch_map(field: &Field) -> bool {
    SWITCH_MAP_PREFIXES.iter().any(|prefix| field.name.starts_with(prefix))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_a_program_binds_captures_or_imitates_is_no_linkage() {
        let class = |name: &str| Class { name: name.into(), ..Class::default() };
        assert!(is_linkage(&class("java.lang.invoke.MemberName")));
        assert!(is_linkage(&class("java.util.stream.StreamOpFlag")));
        assert!(!is_linkage(&class("java.lang.invoke.BoundMethodHandle$Species_LJ")));
        assert!(!is_linkage(&Class { is_hidden: true, ..class("java.lang.invoke.MethodHandles$$Lambda/0x1") }));
        assert!(!is_linkage(&Class { loader: "app.Loader".into(), ..class("sun.invoke.Impostor") }));
    }
}
