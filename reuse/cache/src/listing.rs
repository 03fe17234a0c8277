//! An entry's records and relocations, in words.

use lanner_metadata::mentions::{Symbol, mentions};
use lanner_metadata::{Answer, Linked, Place, Question};
use lanner_protocol::{Address, DataConstant, SiteKind};

use crate::records::{Expected, Fact};
use crate::{Entry, Records};

impl Records {
    fn symbol(&self, symbol: Symbol) -> String {
        match symbol {
            Symbol::Class(id) => self.class_name(id).into(),
            Symbol::Method(id) => self.method_name(id),
            Symbol::Object(id) => {
                let object = self.objects.get(id.0 as usize).and_then(Option::as_ref);
                format!("object {} ({})", id.0, object.map_or("?", |object| self.class_name(object.class)))
            }
        }
    }

    fn names(&self, value: &impl serde::Serialize) -> String {
        mentions(value).into_iter().map(|mention| self.symbol(mention)).collect::<Vec<_>>().join(", ")
    }

    fn describe(&self, Fact { question, expected, .. }: &Fact) -> String {
        let subject = match *question {
            Question::Outline(method) => format!("bytecode of {}", self.method_name(method)),
            Question::Link(Place { bci, .. }) => format!("  operand at {bci}"),
            Question::ReadField { holder, offset, .. } => format!("value of {}", self.field_name(holder, offset)),
            _ => {
                let kind: String = format!("{question:?}").chars().take_while(char::is_ascii_alphabetic).collect();
                format!("{kind}({})", self.names(question))
            }
        };
        let value = match expected {
            Expected::Outline { digest, .. } | Expected::Primitive(digest) => {
                format!("digest {:032x}", u128::from_be_bytes(*digest))
            }
            Expected::Answer(Answer::Field(field) | Answer::Link(Linked::Field(field))) => {
                format!("{}.{} at offset {}", self.class_name(field.holder), field.name, field.offset)
            }
            Expected::Answer(Answer::Flag(flag)) => flag.to_string(),
            Expected::Answer(answer) if mentions(answer).is_empty() => "null".into(),
            Expected::Answer(answer) => self.names(answer),
        };
        format!("{subject}: {value}")
    }
}

impl Entry {
    pub fn list_records(&self) -> Vec<String> {
        let records = &self.records;
        let context = self.header.context.0.iter().map(|setting| format!("{}: {}", setting.label, setting.value));
        let classes = records.classes.iter().flatten().map(|class| {
            let details = [
                class.superclass.map(|parent| format!("extends {}", records.class_name(parent))),
                Some(format!("loader {}", if class.loader.is_empty() { "boot" } else { &class.loader })),
                class.instance_size.map(|size| format!("{size} bytes")),
                class.is_initialized.then(|| "initialized".into()),
            ];
            format!("class {}: {}", class.name, details.into_iter().flatten().collect::<Vec<_>>().join(", "))
        });
        context.chain(classes).chain(records.facts.iter().map(|fact| records.describe(fact))).collect()
    }

    pub fn list_relocations(&self) -> Vec<String> {
        let (code, records) = (&self.code, &self.records);
        let patched = code.relocations.iter().map(|patch| match &patch.target {
            Address::Named(name) => (patch.offset, format!("address of {name}")),
            Address::NarrowClass(class) => (patch.offset, format!("narrow class {}", records.class_name(*class))),
        });
        let calls = code.sites.iter().filter_map(|site| match &site.kind {
            SiteKind::JavaCall { method, .. } => Some((site.pc, format!("call of {}", records.method_name(*method)))),
            SiteKind::ForeignCall { target, .. } => Some((site.pc, format!("call of {target}"))),
            _ => None,
        });
        let mut in_code: Vec<_> = patched.chain(calls).collect();
        in_code.sort();
        let word = |(index, constant): (usize, &DataConstant)| {
            format!("-{:#06x} {}", 8 * (index + 1), records.names(constant))
        };
        let data = code.data.iter().enumerate().rev().map(word);
        data.chain(in_code.into_iter().map(|(offset, what)| format!("+{offset:#06x} {what}"))).collect()
    }
}
