//! The types that cross between a kernel and its caller, as each language spells them.

use lanner_metadata::Kind;

#[derive(Debug, PartialEq)]
pub struct Primitive {
    pub kind: Kind,
    pub letter: &'static str,
    pub java: &'static str,
    pub c: &'static str,
    pub llvm: &'static str,
    pub size: usize,
}

const fn primitive(kind: Kind, [letter, java, c, llvm]: [&'static str; 4], size: usize) -> Primitive {
    Primitive { kind, letter, java, c, llvm, size }
}

/// `lanner.arraycopy` knows the sizes in this order.
pub const PRIMITIVES: [Primitive; 8] = [
    primitive(Kind::Boolean, ["Z", "boolean", "bool", "i8"], 1),
    primitive(Kind::Byte, ["B", "byte", "int8_t", "i8"], 1),
    primitive(Kind::Char, ["C", "char", "uint16_t", "i16"], 2),
    primitive(Kind::Short, ["S", "short", "int16_t", "i16"], 2),
    primitive(Kind::Int, ["I", "int", "int32_t", "i32"], 4),
    primitive(Kind::Long, ["J", "long", "int64_t", "i64"], 8),
    primitive(Kind::Float, ["F", "float", "float", "float"], 4),
    primitive(Kind::Double, ["D", "double", "double", "double"], 8),
];

impl Primitive {
    pub fn of(kind: Kind) -> Option<&'static Primitive> {
        PRIMITIVES.iter().find(|primitive| primitive.kind == kind)
    }

    /// What stands for the class of an array of these.
    pub fn array_tag(&self) -> i32 {
        -1 - self.kind as i32
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Shape {
    pub of: &'static Primitive,
    pub is_array: bool,
}

impl Shape {
    pub fn parse(descriptor: &str) -> Option<Shape> {
        let letter = descriptor.strip_prefix('[').unwrap_or(descriptor);
        Some(Shape {
            of: PRIMITIVES.iter().find(|primitive| primitive.letter == letter)?,
            is_array: letter != descriptor,
        })
    }

    pub fn java(self) -> String {
        format!("{}{}", self.of.java, if self.is_array { "[]" } else { "" })
    }
}
