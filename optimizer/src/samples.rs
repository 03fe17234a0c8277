//! Symbols for the tests that are written in text IR.

use lanner_metadata::{Class, ClassId, Inlining, Method, Symbols};

/// `m0` is an ordinary method, `m1` an intrinsic of `Reference`, `m2` a native method, and `m3` a scoped access.
pub fn symbols() -> Symbols {
    let class = |name: &str| Class { name: name.into(), ..Class::default() };
    let method = |holder, is_intrinsic, code_size| Method {
        holder: ClassId(holder),
        name: "sample".into(),
        descriptor: "()V".into(),
        is_static: false,
        is_synchronized: false,
        is_statically_bound: false,
        is_intrinsic,
        is_caller_sensitive: false,
        uses_reserved_stack: false,
        inlining: Inlining::Allowed,
        code_size,
        max_locals: 0,
        max_stack: 0,
        result_class: None,
    };
    Symbols {
        classes: ["java.lang.Object", "java.lang.ref.Reference", "jdk.internal.misc.ScopedMemoryAccess"]
            .map(class)
            .into(),
        methods: vec![method(0, false, 5), method(1, true, 5), method(0, false, 0), method(2, false, 5)],
        objects: Vec::new(),
    }
}
