//! Checks every id in a value against the symbols. It walks the value as a serializer, so it also covers the
//! questions and answers that are added later.

use std::fmt::Display;

use lanner_metadata::Symbols;
use serde::{Serialize, Serializer, ser};

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Undefined(String);

impl ser::Error for Undefined {
    fn custom<T: Display>(message: T) -> Self {
        Undefined(message.to_string())
    }
}

type Checked<T = ()> = Result<T, Undefined>;

pub fn check(value: &impl Serialize, symbols: &Symbols) -> Checked {
    value.serialize(Walker { symbols, table: None })
}

#[derive(Clone, Copy)]
struct Walker<'a> {
    symbols: &'a Symbols,
    /// Inside an id: what it names, and how many of those there are.
    table: Option<(&'static str, usize)>,
}

macro_rules! leaves {
    ($($name:ident($($ty:ty),*))*) => {$(
        fn $name(self, $(_: $ty),*) -> Checked { Ok(()) }
    )*};
}

macro_rules! containers {
    ($($kind:ident = $name:ident($($ty:ty),*))*) => {$(
        type $kind = Self;
        fn $name(self, $(_: $ty),*) -> Checked<Self> { Ok(self) }
    )*};
}

macro_rules! members {
    ($($kind:ident: $($name:ident($($ty:ty)?)),*;)*) => {$(
        impl ser::$kind for Walker<'_> {
            type Ok = ();
            type Error = Undefined;
            $(fn $name<T: Serialize + ?Sized>(&mut self, $(_: $ty,)? value: &T) -> Checked { value.serialize(*self) })*
            fn end(self) -> Checked { Ok(()) }
        }
    )*};
}

impl Serializer for Walker<'_> {
    type Ok = ();
    type Error = Undefined;

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, name: &str, value: &T) -> Checked {
        let table = match name {
            "ClassId" => Some(("class", self.symbols.classes.len())),
            "MethodId" => Some(("method", self.symbols.methods.len())),
            "ObjectId" => Some(("object", self.symbols.objects.len())),
            _ => None,
        };
        value.serialize(Walker { table, ..self })
    }

    fn serialize_u32(self, id: u32) -> Checked {
        match self.table {
            Some((what, count)) if id as usize >= count => {
                Err(Undefined(format!("it names {what} {id}, but defines only {count}")))
            }
            _ => Ok(()),
        }
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Checked {
        value.serialize(self)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(self, _: &str, _: u32, _: &str, value: &T) -> Checked {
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
