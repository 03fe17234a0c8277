//! Whether a function can do without the JVM, and if not, which bytecode is in the way.

use hashbrown::HashSet;
use lanner_classfile::{Classes, DROPPED, split_method};
use lanner_frontend::Unparsable;
use lanner_frontend::intrinsics::{ArrayOp, Intrinsic};
use lanner_ir::analysis::Cfg;
use lanner_ir::{Block, Dispatch, Exit, Flow, Function, Op, Place, Position, Primitive, Type, Value};
use lanner_metadata::{Kind, MethodId, Symbols};

use crate::exceptions::{self, OUT_OF_MEMORY};
use crate::statics::Statics;
use crate::{Error, Kernel};

const NO_OBJECTS: &str = "a kernel has no objects, only primitives and their arrays";

pub struct Obstacle {
    /// None if it is the call of the function.
    at: Option<Position>,
    why: String,
}

/// A call that the runtime answers itself.
pub enum Builtin {
    Dropped,
    ArrayCopy,
}

pub fn builtin(symbols: &Symbols, method: MethodId) -> Option<Builtin> {
    if symbols.method(method).name == DROPPED {
        return Some(Builtin::Dropped);
    }
    match Intrinsic::by_name(symbols, method)? {
        Intrinsic::Array(ArrayOp::Copy) => Some(Builtin::ArrayCopy),
        _ => None,
    }
}

pub fn short_name(symbols: &Symbols, method: MethodId) -> String {
    let method = symbols.method(method);
    format!("{}.{}", symbols.class(method.holder).name, method.name)
}

impl Obstacle {
    pub fn unparsable(symbols: &Symbols, method: MethodId, why: Unparsable) -> Obstacle {
        let why = if why == Unparsable::NoBytecode { "it is native".into() } else { why.to_string() };
        Obstacle { at: None, why: format!("{} cannot be compiled: {}", short_name(symbols, method), why) }
    }

    /// `callers` are innermost first. The place to name is the last one in the user's own code.
    pub fn explain(self, kernel: &Kernel, callers: &[Position]) -> Error {
        let (classes, name) = (&kernel.classes, kernel.name());
        let chain: Vec<_> = self.at.iter().chain(callers).collect();
        let describe = |position: &Position| classes.describe(position.method, position.bci);
        let own = chain.iter().position(|position| !classes.is_jdk(classes.symbols().method(position.method).holder));
        let place = match own.or(chain.len().checked_sub(1)) {
            None => return Error::Refused(format!("{name} needs the JVM: {}", self.why)),
            Some(0) => describe(chain[0]),
            Some(index) => format!("{}, which leads to {}", describe(chain[index]), describe(chain[0])),
        };
        Error::Refused(match self.at.and_then(|at| classes.why_unlinked(at.method, at.bci)) {
            Some(error) => format!("{name} cannot be linked: {error}; it is needed for {place}"),
            None => format!("{name} needs the JVM for {place}: {}", self.why),
        })
    }
}

pub fn function(classes: &mut Classes, statics: &Statics, method: MethodId, f: &Function) -> Result<(), Obstacle> {
    let mut checker = Checker { classes, statics, method, f };
    let of_state = |state| Position { method: f.state(state).frame.method, bci: f.state(state).frame.bci };
    for block in Cfg::new(f).order {
        for &value in &f[block].insts {
            let at = f.position(value).or(f.state_of(value).filter(|_| f[value].op != Op::Lock).map(of_state));
            checker.instruction(value).map_err(|why| Obstacle { at: at.or(Some(Position { method, bci: 0 })), why })?;
        }
        if let Flow::Trap(exit) = f[block].end.flow {
            let state = f[block].end.args[0];
            checker.exit(exit, state).map_err(|why| Obstacle { at: Some(of_state(state)), why })?;
        }
    }
    Ok(())
}

struct Checker<'a> {
    classes: &'a mut Classes,
    statics: &'a Statics,
    method: MethodId,
    f: &'a Function,
}

impl Checker<'_> {
    fn instruction(&mut self, value: Value) -> Result<(), String> {
        let (inst, symbols) = (&self.f[value], self.classes.symbols());
        let require = |holds: bool, why: &str| if holds { Ok(()) } else { Err(why.to_owned()) };
        match inst.op {
            Op::Compare(_) if self.f[inst.args[0]].ty == Type::Ref => require(
                !inst.args.iter().all(|&operand| self.may_be_exception(operand)),
                "an exception in a kernel is only its class, so two cannot be told apart",
            ),
            Op::Unary(_) | Op::Binary(_) | Op::Compare(_) | Op::Select | Op::State(_) | Op::Poll | Op::Fence(_) => {
                Ok(())
            }
            Op::ArrayLength | Op::InstanceOf(_) | Op::HasClass(_) | Op::Caught => Ok(()),
            Op::Primitive(Primitive::Fma32 | Primitive::Fma64 | Primitive::IsBooleanArray) => Ok(()),
            Op::Primitive(Primitive::Copy8 | Primitive::Copy16 | Primitive::Copy32 | Primitive::Copy64) => Ok(()),
            Op::Guard(exit) => self.exit(exit, inst.args[1]),
            Op::Load(access) | Op::Store(access) => match access.place {
                Place::Field(field) => Err(match (self.classes.static_field(field.holder, field.offset), inst.op) {
                    (None, _) => NO_OBJECTS.into(),
                    (Some(declared), Op::Load(_)) if declared.is_final => self.statics.why_unknown(field.holder),
                    _ => "a kernel can only read static fields, and only final ones".into(),
                }),
                place => require(place == Place::Element && access.kind != Kind::Reference, NO_OBJECTS),
            },
            Op::New(class) => {
                let throwable = self.classes.class("java/lang/Throwable");
                require(throwable.is_ok_and(|throwable| self.classes.is_subtype(class, throwable)), NO_OBJECTS)
            }
            Op::NewArray(class) => {
                require(
                    symbols.class(class).element_class.is_none(),
                    "a kernel has no arrays of objects or of arrays",
                )?;
                self.uncaught(OUT_OF_MEMORY, inst.args[1])
            }
            Op::Call(call) if builtin(symbols, call.method).is_some() => Ok(()),
            Op::Call(call) => {
                require(call.dispatch == Dispatch::Static, "a kernel can only call static methods")?;
                require(!symbols.method(call.method).name.starts_with('<'), NO_OBJECTS)
            }
            Op::Lock | Op::Unlock => Err("a kernel has no monitors, so nothing in it can be synchronized".into()),
            _ => Err(NO_OBJECTS.into()),
        }
    }

    fn may_be_exception(&self, reference: Value) -> bool {
        let (f, cfg, symbols) = (self.f, Cfg::new(self.f), self.classes.symbols());
        let signature = |method| split_method(&symbols.method(method).descriptor).unwrap_or_default();
        let (mut work, mut seen) = (vec![reference], HashSet::new());
        while let Some(value) = work.pop() {
            let place = |&block: &Block| Some((block, f[block].params.iter().position(|&param| param == value)?));
            match (f[value].op, cfg.order.iter().find_map(place)) {
                _ if !seen.insert(value) => {}
                (Op::Const(_) | Op::NewArray(_), _) => {}
                (Op::Select, _) => work.extend(&f[value].args[1..]),
                (Op::Call(call), _) if signature(call.method).1.starts_with('[') => {}
                (_, Some((block, n))) if block != f.entry => {
                    work.extend(cfg.predecessors(block).iter().map(|edge| edge.of(f).args[n]));
                }
                (_, Some((_, n))) if signature(self.method).0[n].starts_with('[') => {}
                _ => return true,
            }
        }
        false
    }

    fn exit(&mut self, exit: Exit, state: Value) -> Result<(), String> {
        let code = exceptions::of_guard(exit.reason).filter(|_| !exit.speculative);
        self.uncaught(code.ok_or_else(|| format!("only an interpreter can go on from there ({})", exit.reason))?, state)
    }

    /// The front end leaves it to the interpreter to find the handler of an exception that a check raises.
    fn uncaught(&mut self, code: i32, state: Value) -> Result<(), String> {
        let name = exceptions::class_name(code);
        let thrown = self.classes.class(&name).map_err(|error| error.to_string())?;
        for frame in self.f.frames(state).map(|state| state.frame) {
            if self.classes.catches(frame.method, frame.bci, thrown) {
                return Err(format!(
                    "a kernel cannot catch the {} that this may raise, nor run a finally block for it, in the same \
                     method; move the body of the try into a method of its own",
                    name.replace('/', ".")
                ));
            }
        }
        Ok(())
    }
}
