//! Methods and classes as Java's source writes them.

use lanner_classfile::{java_type, split_method};

/// A method's name, in parts.
pub struct JavaName {
    /// It ends with its dot, or is empty.
    package: String,
    /// `Class.method`.
    member: String,
    /// With their parentheses.
    parameters: String,
}

impl JavaName {
    /// Takes `pkg.Class.method(descriptor)`. Any other text is kept as it is.
    pub fn new(name: &str) -> JavaName {
        JavaName::parse(name).unwrap_or(JavaName { package: "".into(), member: name.into(), parameters: "".into() })
    }

    fn parse(name: &str) -> Option<JavaName> {
        let (qualified, descriptor) = name.split_at(name.rfind('(')?);
        let (types, _) = split_method(descriptor)?;
        let (class, method) = qualified.rsplit_once('.')?;
        let (package, class) = class.split_at(class.rfind('.').map_or(0, |dot| dot + 1));
        let types: Vec<_> = types.into_iter().map(|descriptor| innermost_name(&java_type(descriptor))).collect();
        Some(JavaName {
            package: package.into(),
            member: format!("{}.{method}", class_name(class)),
            parameters: format!("({})", types.join(", ")),
        })
    }

    /// As in `RayTracer.trace`.
    pub fn member(&self) -> &str {
        &self.member
    }

    /// As in `RayTracer.trace(Ray, int)`.
    pub fn short(&self) -> String {
        format!("{}{}", self.member, self.parameters)
    }

    /// The short name with its package.
    pub fn full(&self) -> String {
        format!("{}{}", self.package, self.short())
    }
}

/// Takes what `Class.getName` gives, and leaves out the package and a hidden class's address.
pub(crate) fn class_name(class: &str) -> String {
    let mut class = class.to_owned();
    if class.starts_with('[') && split_method(&format!("({})V", class.replace('.', "/"))).is_some() {
        class = java_type(&class.replace('.', "/"));
    }
    let class = class.split_once("/0x").map_or(&*class, |(name, _)| name);
    class.rsplit('.').next().unwrap_or(class).into()
}

/// Leaves out the outer classes too, unless the class has no name of its own.
fn innermost_name(class: &str) -> String {
    let class = class.rsplit('.').next().unwrap_or(class);
    match class.rsplit_once('$') {
        Some((_, inner)) if inner.starts_with(char::is_uppercase) => inner.into(),
        _ => class.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn methods_have_java_s_own_signatures() {
        for (name, short) in [
            ("RayTracer.trace(LRayTracer$Ray;I)LRayTracer$Vec;", "RayTracer.trace(Ray, int)"),
            ("a.b.C$D.<init>([[Ljava/lang/String;La/b/C$1;)V", "C$D.<init>(String[][], C$1)"),
            ("a.C$$Lambda/0x00007f0001.apply(J)Z", "C$$Lambda.apply(long)"),
            ("a.C.f(Q)V", "a.C.f(Q)V"),
            ("", ""),
        ] {
            assert_eq!(JavaName::new(name).short(), short);
        }
        assert_eq!(JavaName::new("a.b.C.f([B)V").full(), "a.b.C.f(byte[])");
    }

    #[test]
    fn arrays_have_brackets() {
        assert_eq!(["[[I", "[Ljava.lang.Object;", "a.B", "["].map(class_name), ["int[][]", "Object[]", "B", "["]);
    }
}
