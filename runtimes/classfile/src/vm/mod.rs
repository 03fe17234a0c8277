//! A `Vm` over class files. Every class counts as initialized, and nothing is assumed about unread ones.

mod describe;
mod link;

use std::rc::Rc;

use hashbrown::HashMap;
use lanner_metadata::{
    Answer, Class, ClassId, Constant, Inlining, Kind, Metadata, Method, MethodId, Object, ObjectId, Question, Reply,
    Request, Signature, Symbols, Vm,
};

use crate::class::{ABSTRACT, ClassFile, FINAL, INTERFACE, Member, PRIVATE, STATIC, SYNCHRONIZED};
use crate::descriptor::{class_name, split_method};
use crate::{ClassPath, Error, Result, unreadable};

/// Superclasses and superinterfaces above one class.
const MAX_ANCESTRY: usize = 256;
const MAX_CLASSES: usize = 20_000;
/// A field's offset only tells it from the others: it is this, plus its number times the same.
const FIELD_STEP: u32 = 8;

/// Says whether the front end may replace a method of the JDK.
pub type IntrinsicTest = fn(class: &str, name: &str, descriptor: &str) -> bool;

pub struct StaticField {
    pub name: String,
    pub is_final: bool,
    /// The value that it has before the class's initializer runs, unless that is zero.
    pub constant: Option<Constant>,
}

struct Loaded {
    /// None for an array.
    file: Option<Rc<ClassFile>>,
    is_jdk: bool,
    /// The direct ones.
    interfaces: Vec<ClassId>,
}

pub struct Classes {
    path: ClassPath,
    /// Whether bodies leave out the messages of exceptions.
    pub drops_messages: bool,
    is_intrinsic: IntrinsicTest,
    /// The values of static fields, by class and offset, as far as someone has worked them out.
    pub statics: HashMap<(ClassId, u32), Constant>,
    symbols: Symbols,
    /// How many classes, methods and objects the asker knows.
    told: [usize; 3],
    loaded: Vec<Loaded>,
    classes: HashMap<String, Result<ClassId>>,
    depth: usize,
    methods: HashMap<(ClassId, String, String), MethodId>,
    /// By class, and for a string its text.
    objects: HashMap<(ClassId, Option<String>), ObjectId>,
    unlinked: HashMap<(MethodId, u32), Error>,
}

impl Classes {
    pub fn new(path: ClassPath) -> Classes {
        let (statics, symbols, told, loaded, classes, methods, objects, unlinked) = Default::default();
        Classes {
            path,
            drops_messages: false,
            is_intrinsic: |_, _, _| false,
            statics,
            symbols,
            told,
            loaded,
            classes,
            depth: 0,
            methods,
            objects,
            unlinked,
        }
    }

    pub fn set_intrinsics(&mut self, test: IntrinsicTest) {
        self.is_intrinsic = test;
        for method in &mut self.symbols.methods {
            let holder = method.holder.0 as usize;
            method.is_intrinsic = self.loaded[holder].is_jdk
                && test(&self.symbols.classes[holder].name, &method.name, &method.descriptor);
        }
    }

    pub fn symbols(&self) -> &Symbols {
        &self.symbols
    }

    pub fn path(&self) -> &ClassPath {
        &self.path
    }

    /// Starts a compilation. Symbols keep their numbers from one to the next.
    pub fn compilation(&mut self, method: MethodId) -> Metadata<'_> {
        self.untold();
        let request = Request { method, osr_bci: None, failed_speculations: Vec::new(), missed_handlers: 0 };
        let symbols = self.symbols.clone();
        Metadata::new(self, request, symbols).without_speculation()
    }

    fn untold(&mut self) -> Symbols {
        let Symbols { classes, methods, objects } = &self.symbols;
        let [a, b, c] = std::mem::replace(&mut self.told, [classes.len(), methods.len(), objects.len()]);
        Symbols { classes: classes[a..].into(), methods: methods[b..].into(), objects: objects[c..].into() }
    }

    pub(crate) fn file(&self, class: ClassId) -> Option<Rc<ClassFile>> {
        self.loaded[class.0 as usize].file.clone()
    }

    pub fn is_jdk(&self, class: ClassId) -> bool {
        self.loaded[class.0 as usize].is_jdk
    }

    /// By its internal name, or an array's descriptor.
    pub fn class(&mut self, name: &str) -> Result<ClassId> {
        if let Some(known) = self.classes.get(name) {
            return known.clone();
        }
        let refuse = |why: String| Err(unreadable(format!("the class {}", name.replace('/', ".")), why));
        if self.depth > MAX_ANCESTRY {
            return refuse(format!("it is over the limit of {MAX_ANCESTRY} levels of supertypes"));
        } else if self.loaded.len() >= MAX_CLASSES {
            return refuse(format!("one command reads at most {MAX_CLASSES} classes"));
        }
        self.classes.insert(name.into(), refuse("it is its own supertype".into()));
        self.depth += 1;
        let loaded = if let Some(element) = name.strip_prefix('[') { self.array(element) } else { self.load(name) };
        self.depth -= 1;
        let id = loaded.map(|(class, loaded)| {
            self.symbols.classes.push(Class { name: name.replace('/', "."), is_initialized: true, ..class });
            self.loaded.push(loaded);
            ClassId(self.loaded.len() as u32 - 1)
        });
        self.classes.insert(name.into(), id.clone());
        id
    }

    fn array(&mut self, element: &str) -> Result<(Class, Loaded)> {
        let element_class = class_name(element).map(|name| self.class(name)).transpose()?;
        let is_leaf = element_class.is_none_or(|class| self.symbols.class(class).is_leaf);
        let (superclass, element) = (Some(self.class("java/lang/Object")?), Some(kind_of(element)));
        let interfaces = vec![self.class("java/lang/Cloneable")?, self.class("java/io/Serializable")?];
        let class = Class { superclass, element, element_class, is_leaf, ..Class::default() };
        Ok((class, Loaded { file: None, is_jdk: false, interfaces }))
    }

    fn load(&mut self, name: &str) -> Result<(Class, Loaded)> {
        let (file, is_jdk) = self.path.load(name)?.ok_or_else(|| Error::Missing(name.into()))?;
        let [is_interface, is_abstract, is_leaf] = [INTERFACE, ABSTRACT, FINAL].map(|flag| file.flags & flag != 0);
        let superclass = file.superclass.as_ref().filter(|_| !is_interface).map(|name| self.class(name)).transpose()?;
        let interfaces = file.interfaces.iter().map(|name| self.class(name)).collect::<Result<_>>()?;
        let class = Class { superclass, is_interface, is_abstract, is_leaf, ..Class::default() };
        Ok((class, Loaded { file: Some(Rc::new(file)), is_jdk, interfaces }))
    }

    /// The class, its superclasses, and then their interfaces.
    fn supertypes(&self, class: ClassId) -> Vec<ClassId> {
        let mut all: Vec<_> =
            std::iter::successors(Some(class), |&class| self.symbols.class(class).superclass).collect();
        let mut next = 0;
        while let Some(&ClassId(index)) = all.get(next) {
            let more: Vec<_> =
                self.loaded[index as usize].interfaces.iter().filter(|interface| !all.contains(interface)).collect();
            all.extend(more);
            next += 1;
        }
        all
    }

    pub fn is_subtype(&self, class: ClassId, of: ClassId) -> bool {
        let (this, other) = (self.symbols.class(class), self.symbols.class(of));
        match this.element_class.zip(other.element_class) {
            Some((class, of)) => self.is_subtype(class, of),
            None => other.name == "java.lang.Object" || self.supertypes(class).contains(&of),
        }
    }

    /// None for a primitive, and for a class that cannot be read.
    fn declared(&mut self, descriptor: &str) -> Option<ClassId> {
        self.class(class_name(descriptor)?).ok()
    }

    pub(crate) fn define_method(&mut self, holder: ClassId, member: &Member) -> MethodId {
        let key = (holder, member.name.clone(), member.descriptor.clone());
        if let Some(&known) = self.methods.get(&key) {
            return known;
        }
        let result_class = split_method(&member.descriptor).and_then(|split| self.declared(split.1));
        let (class, code) = (self.symbols.class(holder), member.code.as_ref());
        let method = Method {
            holder,
            name: member.name.clone(),
            descriptor: member.descriptor.clone(),
            is_static: member.is(STATIC),
            is_synchronized: member.is(SYNCHRONIZED),
            is_statically_bound: member.is(STATIC | PRIVATE | FINAL) || class.is_leaf || member.name == "<init>",
            is_intrinsic: self.is_jdk(holder) && (self.is_intrinsic)(&class.name, &member.name, &member.descriptor),
            is_caller_sensitive: false,
            uses_reserved_stack: false,
            inlining: Inlining::Allowed,
            code_size: code.map_or(0, |code| code.bytes.len() as u32),
            max_locals: code.map_or(0, |code| code.max_locals.into()),
            max_stack: code.map_or(0, |code| code.max_stack.into()),
            result_class,
        };
        self.symbols.methods.push(method);
        *self.methods.entry(key).or_insert(MethodId(self.symbols.methods.len() as u32 - 1))
    }

    /// The methods that the class itself declares.
    pub fn methods_of(&mut self, class: ClassId) -> Vec<MethodId> {
        self.file(class).iter().flat_map(|file| &file.methods).map(|member| self.define_method(class, member)).collect()
    }

    pub fn initializer(&mut self, class: ClassId) -> Option<MethodId> {
        let file = self.file(class)?;
        let is_initializer =
            |member: &&Member| member.name == "<clinit>" && member.descriptor == "()V" && member.is(STATIC);
        file.methods.iter().find(is_initializer).map(|member| self.define_method(class, member))
    }

    /// A string, or else the `Class` of `class`.
    fn object(&mut self, class: ClassId, text: Option<&str>) -> Result<ObjectId> {
        let object = match text {
            Some(_) => Object { class, length: None, mirror_of: None },
            None => Object { class: self.class("java/lang/Class")?, length: None, mirror_of: Some(class) },
        };
        Ok(*self.objects.entry((class, text.map(String::from))).or_insert_with(|| {
            self.symbols.objects.push(object);
            ObjectId(self.symbols.objects.len() as u32 - 1)
        }))
    }

    /// An array whose elements the caller keeps.
    pub fn define_array(&mut self, class: ClassId, length: u32) -> ObjectId {
        self.symbols.objects.push(Object { class, length: Some(length), mirror_of: None });
        ObjectId(self.symbols.objects.len() as u32 - 1)
    }

    /// None for an instance field.
    pub fn static_field(&self, holder: ClassId, offset: u32) -> Option<StaticField> {
        let file = self.file(holder)?;
        let field = file.fields.get((offset / FIELD_STEP).checked_sub(1)? as usize).filter(|field| field.is(STATIC))?;
        Some(StaticField { name: field.name.clone(), is_final: field.is(FINAL), constant: field.constant })
    }

    fn answer(&mut self, question: &Question) -> Option<Answer> {
        Some(match *question {
            Question::Body(method) => Answer::Body(self.body(method)?),
            Question::IsSubtype { class, of } => Answer::Flag(self.is_subtype(class, of)),
            Question::Mirror(class) => Answer::Constant(Constant::Object(self.object(class, None).ok()?)),
            Question::ReadField { holder, offset, .. } => Answer::Constant(*self.statics.get(&(holder, offset))?),
            _ => return None,
        })
    }
}

impl Vm for Classes {
    fn ask(&mut self, question: &Question) -> Reply {
        let answer = self.answer(question).unwrap_or(Answer::Unknown);
        Reply { answer, assumptions: Vec::new(), defined: self.untold() }
    }
}

fn kind_of(descriptor: &str) -> Kind {
    Signature::parse(&format!("(){descriptor}")).result.unwrap_or(Kind::Reference)
}
