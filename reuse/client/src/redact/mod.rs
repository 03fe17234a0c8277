//! Keeps the running program's values out of a transcript, and so out of every entry and every request to a server.
//!
//! All of the JVM's answers pass through here. A number that is not known to be public becomes "unknown", and the code
//! loads it at run time. Nothing derived from it is kept either, since guesses can be tested against a digest.
//! References pass, because an object's id says nothing of its contents. `docs/cache.md` lists what is public.

mod classes;
mod numbers;

use hashbrown::{HashMap, HashSet};
use lanner_metadata::{Answer, Body, ClassId, Constant, Field, Kind, Linked, ObjectId, Question, Reply, Symbols, Vm};

/// A field, by its holder and offset.
type FieldKey = (ClassId, u32);

pub struct Redactor<'a> {
    vm: &'a mut dyn Vm,
    symbols: Symbols,
    fields: HashMap<FieldKey, Field>,
    /// The objects whose contents stand in a class file: string literals, the JDK's tables, and all that these hold.
    literals: HashSet<ObjectId>,
    /// The objects that an `invokedynamic` leads to.
    appendices: HashSet<ObjectId>,
    /// The objects that were read from an array. Boxes among them may spell a key, byte by byte.
    elements: HashSet<ObjectId>,
    /// The static field that each object was read from.
    static_sources: HashMap<ObjectId, FieldKey>,
    has_passed_private_value: bool,
}

impl Vm for Redactor<'_> {
    fn ask(&mut self, question: &Question) -> Reply {
        let mut reply = self.vm.ask(question);
        self.symbols.extend(reply.defined.clone());
        match &reply.answer {
            Answer::Body(body) => self.note_body(body),
            Answer::Field(field) => self.note_field(field),
            Answer::Constant(Constant::Null) => {}
            &Answer::Constant(Constant::Object(object)) => self.note_object(question, object),
            &Answer::Constant(number) if !self.is_public(question, number) => reply.answer = Answer::Unknown,
            _ => {}
        }
        reply
    }
}

impl<'a> Redactor<'a> {
    /// `symbols` are those that `vm` has defined so far.
    pub fn new(vm: &'a mut dyn Vm, symbols: Symbols) -> Self {
        let (fields, literals, appendices, elements, static_sources) = Default::default();
        Redactor {
            vm,
            symbols,
            fields,
            literals,
            appendices,
            elements,
            static_sources,
            has_passed_private_value: false,
        }
    }

    /// A number that a bootstrap method computed has no field to be loaded from. It is folded, and then neither the
    /// transcript nor the code may leave this process.
    pub fn has_passed_private_value(&self) -> bool {
        self.has_passed_private_value
    }

    fn note_body(&mut self, body: &Body) {
        for link in &body.links {
            let is_dynamic = body.dynamic_constants.contains(&link.bci);
            match link.target {
                Linked::Field(ref field) => self.note_field(field),
                Linked::Method { appendix, .. } => self.appendices.extend(appendix),
                Linked::Class(_) | Linked::Constant(Constant::Null) => {}
                Linked::Constant(Constant::Object(object)) => {
                    if !is_dynamic && self.is_string(object) {
                        self.literals.insert(object);
                    }
                }
                Linked::Constant(_) => self.has_passed_private_value |= is_dynamic,
            }
        }
    }

    fn note_field(&mut self, field: &Field) {
        self.fields.entry((field.holder, field.offset)).or_insert_with(|| field.clone());
    }

    /// Remembers the way to an object, which decides what may be told of its contents.
    fn note_object(&mut self, question: &Question, object: ObjectId) {
        let (parent, is_literal) = match *question {
            Question::ReadField { object: parent, holder, offset, .. } if self.is_static(parent, holder) => {
                self.static_sources.entry(object).or_insert((holder, offset));
                let is_literal = self.is_jdk_table((holder, offset))
                    || classes::is_in_vector_api(self.symbols.class(holder))
                    || (self.is_string(object) && self.confirms(Question::HoldsLiteral { holder, offset }));
                (parent, is_literal)
            }
            Question::ReadField { object: parent, holder, .. } => {
                let is_enum_name = self.symbols.class(holder).name == classes::ENUM;
                (parent, is_enum_name || self.has_literal_fields(parent, holder))
            }
            Question::ReadElement { array, .. } => {
                self.elements.insert(object);
                (array, self.literals.contains(&array))
            }
            _ => return,
        };
        if is_literal {
            self.literals.insert(object);
        }
        if self.appendices.contains(&parent) && self.symbols.object(object).mirror_of.is_none() {
            self.appendices.insert(object);
        }
    }

    fn is_public(&mut self, question: &Question, number: Constant) -> bool {
        match *question {
            Question::ReadField { kind: Kind::Boolean, .. } => true,
            Question::ReadField { holder, .. } if classes::is_linkage(self.symbols.class(holder)) => true,
            Question::ReadField { object, holder, offset, kind } if self.is_static(object, holder) => {
                numbers::is_mask(kind, number)
                    || self.confirms(Question::HoldsLiteral { holder, offset })
                    || (numbers::may_be_offset(kind, number)
                        && self.confirms(Question::HoldsUnsafeOffset { holder, offset }))
            }
            Question::ReadField { object, holder, offset, kind } => {
                self.is_public_member(object, (holder, offset), numbers::is_mask(kind, number))
            }
            Question::ReadElement { array, .. } => self.literals.contains(&array),
            Question::ArrayLength(array) => self.is_public_length(array, number),
            // These hints come from the compiler's own process.
            Question::CompiledSize(_) | Question::IsHotInC2(_) => true,
            _ => false,
        }
    }

    fn is_public_member(&self, object: ObjectId, field: FieldKey, is_mask: bool) -> bool {
        let holder = self.symbols.class(field.0);
        if holder.name == classes::ENUM {
            // The other number is an identity hash.
            return self.fields.get(&field).is_some_and(|found| found.name == "ordinal");
        }
        if self.has_literal_fields(object, field.0) {
            return true;
        }
        // The numbers of a text are its length and its hash, which for a single character is that character.
        let is_text = holder.name == classes::STRING || holder.name == classes::CONCATENATION;
        let is_piece = classes::is_box(holder) && self.elements.contains(&object);
        is_mask && !is_text && !is_piece
    }

    fn is_public_length(&mut self, array: ObjectId, length: Constant) -> bool {
        let element = self.symbols.class(self.symbols.object(array).class).element;
        if self.literals.contains(&array) || element.is_some_and(|kind| numbers::is_plain_length(kind, length)) {
            return true;
        }
        let Some(&(holder, offset)) = self.static_sources.get(&array) else { return false };
        self.fields.get(&(holder, offset)).is_some_and(classes::is_enum_switch_map)
            || self.confirms(Question::HoldsLiteral { holder, offset })
    }

    /// The constants of a concatenation are pieces of its recipe, if a bytecode leads to it.
    fn has_literal_fields(&self, object: ObjectId, holder: ClassId) -> bool {
        let name = &self.symbols.class(holder).name;
        let is_recipe = self.appendices.contains(&object) && name == classes::CONCATENATION;
        // A table of the JDK's holds where its math library was loaded, which differs from run to run.
        is_recipe || (self.literals.contains(&object) && name != classes::NATIVE_SEGMENT)
    }

    fn is_jdk_table(&self, field: FieldKey) -> bool {
        let Some(field) = self.fields.get(&field) else { return false };
        let is_array = field.class.is_some_and(|class| self.symbols.class(class).element.is_some());
        is_array && field.is_stable && classes::is_in_jdk(self.symbols.class(field.holder))
    }

    fn is_static(&self, object: ObjectId, holder: ClassId) -> bool {
        self.symbols.object(object).mirror_of == Some(holder)
    }

    fn is_string(&self, object: ObjectId) -> bool {
        self.symbols.class(self.symbols.object(object).class).name == classes::STRING
    }

    /// The question must be one whose reply defines no symbol, since the compilation does not hear of it.
    fn confirms(&mut self, question: Question) -> bool {
        self.vm.ask(&question).answer == Answer::Flag(true)
    }
}
