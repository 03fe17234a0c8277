//! Resolves the operands of a method's bytecode (JVMS 5.4.3). Access rights are not checked.

use std::rc::Rc;

use hashbrown::HashMap;
use lanner_metadata::bytecode::Opcode::*;
use lanner_metadata::bytecode::{Instruction, Opcode, decode};
use lanner_metadata::{Body, ClassId, Constant, Field, Handler, Link, Linked, MethodId};
use lanner_profile::Profile;

use super::{Classes, FIELD_STEP, kind_of};
use crate::class::{ClassFile, Code, FINAL, Member, NATIVE, STATIC, VOLATILE};
use crate::descriptor::{newarray_class, split_method};
use crate::messages::{DROPPED, drop_message};
use crate::pool::{Entry, Reference};
use crate::{Error, Result, unreadable};

impl Classes {
    /// Runs `work` on the method's code, if it has any.
    pub(super) fn with_code<T>(
        &self,
        method: MethodId,
        work: impl FnOnce(&Rc<ClassFile>, &Code) -> Option<T>,
    ) -> Option<T> {
        let method = self.symbols.method(method);
        let file = self.file(method.holder)?;
        work(&file, code_of(&file, &method.name, &method.descriptor)?)
    }

    pub(super) fn body(&mut self, id: MethodId) -> Option<Body> {
        let method = self.symbols.method(id).clone();
        let file = self.file(method.holder)?;
        let original = code_of(&file, &method.name, &method.descriptor)?;
        let all = decode(&original.bytes).ok()?;
        let mut code = original.bytes.clone();
        let mut dropped = HashMap::new();
        for (at, instruction) in all.iter().enumerate() {
            if self.drops_messages
                && instruction.opcode == NEW
                && self.is_throwable(file.pool.class(instruction.pool_index).ok())
            {
                dropped.extend(drop_message(&mut code, &all, &file.pool, at));
            }
        }
        let mut links = Vec::new();
        for instruction in &all {
            let linked = match dropped.get(&instruction.bci) {
                Some(descriptor) => Ok(Some(self.stand_in(method.holder, DROPPED, descriptor, STATIC))),
                None if code[instruction.bci as usize] != instruction.opcode as u8 => continue,
                None => self.link(method.holder, &file, instruction),
            };
            match linked {
                Ok(target) => links.extend(target.map(|target| Link::new(instruction.bci, target))),
                Err(error) => drop(self.unlinked.insert((id, instruction.bci), error)),
            }
        }
        let mut handlers = Vec::new();
        for catch in &original.catches {
            let class = file.pool.class(catch.class).ok().and_then(|name| self.class(name).ok());
            handlers.push(Handler {
                start: catch.start,
                end: catch.end,
                target: catch.target,
                catches_all: catch.class == 0,
                class,
            });
        }
        let parameters = split_method(&method.descriptor)?.0.into_iter().map(|parameter| self.declared(parameter));
        let parameter_classes =
            (!method.is_static).then_some(Some(method.holder)).into_iter().chain(parameters).collect();
        let (lines, profile) = (original.lines.clone(), Profile { sites: Vec::new(), traps: Vec::new() });
        Some(Body { code, handlers, lines, links, dynamic_constants: Vec::new(), parameter_classes, profile })
    }

    /// Whether the method has a handler for this exception at this bytecode.
    pub fn catches(&mut self, method: MethodId, bci: u32, thrown: ClassId) -> bool {
        let names = self.with_code(method, |file, code| {
            let covering = code.catches.iter().filter(|catch| (catch.start..catch.end).contains(&bci));
            Some(
                covering
                    .map(|catch| file.pool.class(catch.class).unwrap_or("java/lang/Throwable").to_owned())
                    .collect::<Vec<_>>(),
            )
        });
        names.iter().flatten().any(|name| self.class(name).is_ok_and(|caught| self.is_subtype(thrown, caught)))
    }

    fn is_throwable(&mut self, name: Option<&str>) -> bool {
        let classes = name.and_then(|name| self.class(name).ok()).zip(self.class("java/lang/Throwable").ok());
        classes.is_some_and(|(class, throwable)| self.is_subtype(class, throwable))
    }

    /// A method without code, for a call that only a JVM could link.
    fn stand_in(&mut self, holder: ClassId, name: &str, descriptor: &str, flags: u16) -> Linked {
        let member = Member { flags, name: name.into(), descriptor: descriptor.into(), constant: None, code: None };
        Linked::Method { method: self.define_method(holder, &member), receiver_check: None, appendix: None }
    }

    fn link(&mut self, holder: ClassId, file: &ClassFile, instruction: &Instruction) -> Result<Option<Linked>> {
        let pool = &file.pool;
        let bad = |error| unreadable(&file.name, error);
        Ok(Some(match instruction.opcode {
            LDC | LDC_W | LDC2_W => Linked::Constant(match *pool.entry(instruction.pool_index).map_err(bad)? {
                Entry::Number(number) => number,
                Entry::String(text) => {
                    let class = self.class("java/lang/String")?;
                    Constant::Object(self.object(class, Some(pool.text(text).map_err(bad)?))?)
                }
                Entry::Class(_) => {
                    let class = self.class(pool.class(instruction.pool_index).map_err(bad)?)?;
                    Constant::Object(self.object(class, None)?)
                }
                _ => return Ok(None),
            }),
            GETSTATIC | PUTSTATIC | GETFIELD | PUTFIELD => {
                Linked::Field(self.field(instruction.opcode, pool.reference(instruction).map_err(bad)?)?)
            }
            INVOKEVIRTUAL | INVOKESPECIAL | INVOKESTATIC | INVOKEINTERFACE => {
                self.method(instruction.opcode, pool.reference(instruction).map_err(bad)?)?
            }
            INVOKEDYNAMIC => {
                let site = pool.reference(instruction).map_err(bad)?;
                self.stand_in(holder, &format!("<dynamic {}>", site.name), site.descriptor, STATIC)
            }
            NEWARRAY => Linked::Class(self.class(newarray_class(instruction).unwrap_or_default())?),
            ANEWARRAY => {
                let name = pool.class(instruction.pool_index).map_err(bad)?;
                Linked::Class(self.class(&if name.starts_with('[') {
                    format!("[{name}")
                } else {
                    format!("[L{name};")
                })?)
            }
            NEW | CHECKCAST | INSTANCEOF | MULTIANEWARRAY => {
                Linked::Class(self.class(pool.class(instruction.pool_index).map_err(bad)?)?)
            }
            _ => return Ok(None),
        }))
    }

    /// The class that declares the member, its file, and the member's number there.
    fn member(
        &mut self,
        wanted: Reference,
        is_static: bool,
        members: fn(&ClassFile) -> &[Member],
    ) -> Result<(ClassId, Rc<ClassFile>, usize)> {
        let (class, object) = (self.class(wanted.class)?, self.class("java/lang/Object")?);
        let takes_anything = |member: &Member| member.is(NATIVE) && is_polymorphic(wanted.class, member);
        let found = self.supertypes(class).into_iter().chain([object]).find_map(|holder| {
            let file = self.file(holder)?;
            let matches = |member: &Member| {
                member.name == wanted.name && (member.descriptor == wanted.descriptor || takes_anything(member))
            };
            members(&file).iter().position(matches).map(|index| (holder, file, index))
        });
        found.filter(|(_, file, index)| members(file)[*index].is(STATIC) == is_static).ok_or_else(|| {
            let (class, kind) = (wanted.class.replace('/', "."), if is_static { "static" } else { "instance" });
            Error::Name(format!("the class {class} has no {kind} member {} {}", wanted.name, wanted.descriptor))
        })
    }

    fn field(&mut self, opcode: Opcode, wanted: Reference) -> Result<Field> {
        let (holder, file, index) =
            self.member(wanted, matches!(opcode, GETSTATIC | PUTSTATIC), |file| &file.fields)?;
        let field = &file.fields[index];
        Ok(Field {
            holder,
            name: field.name.clone(),
            kind: kind_of(&field.descriptor),
            offset: FIELD_STEP * (1 + index as u32),
            static_base: field.is(STATIC).then(|| self.object(holder, None)).transpose()?,
            class: self.declared(&field.descriptor),
            is_volatile: field.is(VOLATILE),
            is_final: field.is(FINAL),
            is_stable: false,
            // A kernel runs no code that writes a field, once the initializer has ended.
            is_rewritten: false,
        })
    }

    fn method(&mut self, opcode: Opcode, wanted: Reference) -> Result<Linked> {
        let (holder, file, index) = self.member(wanted, opcode == INVOKESTATIC, |file| &file.methods)?;
        let member = &file.methods[index];
        if member.descriptor != wanted.descriptor {
            return Ok(self.stand_in(holder, wanted.name, wanted.descriptor, member.flags));
        }
        let receiver_check = (opcode == INVOKEINTERFACE).then(|| self.class(wanted.class)).transpose()?;
        Ok(Linked::Method { method: self.define_method(holder, member), receiver_check, appendix: None })
    }
}

fn code_of<'a>(file: &'a ClassFile, name: &str, descriptor: &str) -> Option<&'a Code> {
    file.methods.iter().find(|method| method.name == name && method.descriptor == descriptor)?.code.as_ref()
}

/// JVMS 2.9.3.
fn is_polymorphic(class: &str, method: &Member) -> bool {
    matches!(class, "java/lang/invoke/MethodHandle" | "java/lang/invoke/VarHandle")
        && method.descriptor.starts_with("([Ljava/lang/Object;)")
}
