//! Finds every id in a value. It walks the value as a serializer, so it also covers the questions, answers and parts
//! of code that are added later.

use std::cell::RefCell;
use std::fmt;

use serde::{Serialize, Serializer, ser};

use crate::{ClassId, MethodId, ObjectId};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Symbol {
    Class(ClassId),
    Method(MethodId),
    Object(ObjectId),
}

/// With repeats.
pub fn mentions(value: &impl Serialize) -> Vec<Symbol> {
    let found = RefCell::default();
    value.serialize(Walker { found: &found, inside: None }).expect("nothing in the walk fails");
    found.into_inner()
}

type Walked<T = ()> = Result<T, fmt::Error>;

#[derive(Clone, Copy)]
struct Walker<'a> {
    found: &'a RefCell<Vec<Symbol>>,
    /// The kind of id whose number comes next.
    inside: Option<fn(u32) -> Symbol>,
}

macro_rules! leaves {
    ($($name:ident($($ty:ty),*))*) => {$(
        fn $name(self, $(_: $ty),*) -> Walked { Ok(()) }
    )*};
}

macro_rules! containers {
    ($($kind:ident = $name:ident($($ty:ty),*))*) => {$(
        type $kind = Self;
        fn $name(self, $(_: $ty),*) -> Walked<Self> { Ok(self) }
    )*};
}

macro_rules! members {
    ($($kind:ident: $($name:ident($($ty:ty)?)),*;)*) => {$(
        impl ser::$kind for Walker<'_> {
            type Ok = ();
            type Error = fmt::Error;
            $(fn $name<T: Serialize + ?Sized>(&mut self, $(_: $ty,)? value: &T) -> Walked { value.serialize(*self) })*
            fn end(self) -> Walked { Ok(()) }
        }
    )*};
}

impl Serializer for Walker<'_> {
    type Ok = ();
    type Error = fmt::Error;

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, name: &str, value: &T) -> Walked {
        // Serde gives only the type's name. The test below fails if an id's name or serialized form changes.
        let inside: Option<fn(u32) -> Symbol> = match name {
            "ClassId" => Some(|id| Symbol::Class(ClassId(id))),
            "MethodId" => Some(|id| Symbol::Method(MethodId(id))),
            "ObjectId" => Some(|id| Symbol::Object(ObjectId(id))),
            _ => None,
        };
        value.serialize(Walker { inside, ..self })
    }

    fn serialize_u32(self, id: u32) -> Walked {
        if let Some(symbol) = self.inside {
            self.found.borrow_mut().push(symbol(id));
        }
        Ok(())
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Walked {
        value.serialize(self)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(self, _: &str, _: u32, _: &str, value: &T) -> Walked {
        value.serialize(self)
    }

    leaves! {
        serialize_i8(i8) serialize_i16(i16) serialize_i32(i32) serialize_i64(i64) serialize_f32(f32) serialize_f64(f64)
        serialize_u8(u8) serialize_u16(u16) serialize_u64(u64) serialize_bool(bool) serialize_char(char)
        serialize_str(&str) serialize_bytes(&[u8]) serialize_none() serialize_unit() serialize_unit_struct(&str)
        serialize_unit_variant(&str, u32, &str)
    }

    containers! {
        SerializeSeq = serialize_seq(Option<usize>)
        SerializeMap = serialize_map(Option<usize>)
        SerializeTuple = serialize_tuple(usize)
        SerializeTupleStruct = serialize_tuple_struct(&str, usize)
        SerializeTupleVariant = serialize_tuple_variant(&str, u32, &str, usize)
        SerializeStruct = serialize_struct(&str, usize)
        SerializeStructVariant = serialize_struct_variant(&str, u32, &str, usize)
    }
}

members! {
    SerializeSeq: serialize_element();
    SerializeMap: serialize_key(), serialize_value();
    SerializeTuple: serialize_element();
    SerializeTupleStruct: serialize_field();
    SerializeTupleVariant: serialize_field();
    SerializeStruct: serialize_field(&str);
    SerializeStructVariant: serialize_field(&str);
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;
    use crate::{Constant, Linked, Place, Question};

    /// An id that is not found would drop out of the cache's records, and of the check of a recording, unnoticed.
    #[test]
    fn each_kind_of_id_is_known_by_its_serialized_name() {
        const HINT: &str = "an id must serialize as a newtype struct around a u32, by the name that the walker expects";
        assert_eq!(mentions(&ClassId(1)), [Symbol::Class(ClassId(1))], "{HINT}");
        assert_eq!(mentions(&MethodId(2)), [Symbol::Method(MethodId(2))], "{HINT}");
        assert_eq!(mentions(&ObjectId(3)), [Symbol::Object(ObjectId(3))], "{HINT}");
    }

    #[test]
    fn ids_are_found_in_any_container_and_other_numbers_are_not() {
        let value = (
            Question::Link(Place { method: MethodId(1), bci: 9 }),
            vec![Linked::Method { method: MethodId(2), receiver_check: Some(ClassId(3)), appendix: None }],
            BTreeMap::from([(ClassId(4), Constant::Object(ObjectId(5))), (ClassId(6), Constant::Float(9))]),
        );
        let expected = [
            Symbol::Method(MethodId(1)),
            Symbol::Method(MethodId(2)),
            Symbol::Class(ClassId(3)),
            Symbol::Class(ClassId(4)),
            Symbol::Object(ObjectId(5)),
            Symbol::Class(ClassId(6)),
        ];
        assert_eq!(mentions(&value), expected);
    }
}
