//! From a method to the optimized IR of all that it calls.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use lanner_classfile::{Classes, java_type, split_method};
use lanner_frontend::Unparsable;
use lanner_frontend::intrinsics::{Intrinsic, MathOp};
use lanner_ir::analysis::{Cfg, Dominators, Loops};
use lanner_ir::{Builder, Call, Const, Dispatch, Flow, Frame, Function, OnThrow, Op, Position, Resume, Type, Value};
use lanner_metadata::{ClassId, Method, MethodId, Symbols};
use lanner_optimizer::{Context, Pass, Switches};
use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;

use crate::check::{self, Obstacle};
use crate::exceptions::{self, FIRST_OTHER, STANDARD};
use crate::shape::{PRIMITIVES, Primitive, Shape};
use crate::statics::Statics;
use crate::{Error, Result, Target};

const MAX_FUNCTIONS: usize = 2000;
const MAX_INSTRUCTIONS: usize = 200_000;

pub struct Kernel {
    pub(crate) classes: Classes,
    pub(crate) target: Target,
    pub(crate) root: MethodId,
    /// The name of the C function.
    pub symbol: String,
    pub(crate) parameters: Vec<Shape>,
    pub(crate) result: Option<Shape>,
    pub(crate) functions: BTreeMap<MethodId, Function>,
    pub(crate) recursive: BTreeSet<MethodId>,
    pub(crate) statics: Statics,
    /// A number for each class that a reference can have: an exception's is its status code, and others' are negative.
    pub(crate) tags: BTreeMap<ClassId, i32>,
}

/// In reverse postorder.
pub fn instructions(f: &Function) -> impl Iterator<Item = Value> {
    Cfg::new(f).order.into_iter().flat_map(|block| &f[block].insts).copied()
}

/// The text IR of any method, whether or not it could be a kernel.
pub fn optimized_ir(classes: &mut Classes, method: MethodId, target: &Target) -> Result<String> {
    classes.set_intrinsics(target.intrinsics());
    let name = classes.symbols().method_name(method);
    let f = optimize(classes, &mut Statics::new(method), method, target, true)?;
    let f = f.map_err(|why| Error::Refused(format!("{name} has no IR: {why}")))?;
    Ok(format!("; {}\n{}", name.escape_debug(), lanner_ir::text::print(&f, classes.symbols())))
}

/// Starts again for as long as that shows more static fields whose values can be worked out.
fn optimize(
    classes: &mut Classes,
    statics: &mut Statics,
    method: MethodId,
    target: &Target,
    inlines: bool,
) -> Result<std::result::Result<Function, Unparsable>> {
    // Nothing deoptimizes, polls or collects, and a guard must keep the reason that names its exception.
    let switches =
        Switches { disabled: vec![Pass::Escape, Pass::Polls, Pass::Barriers, Pass::ShareExits], ..Switches::default() };
    let (support, may_inline) = (target.support(), |_: &str| inlines);
    loop {
        let mut meta = classes.compilation(method);
        let mut f = match lanner_frontend::parse(&mut meta, method, None) {
            Err(Unparsable::NoBytecode) => call_of(meta.method(method), method),
            // Its bytecode needs `BigDecimal`.
            _ if matches!(Intrinsic::of(&meta, method), Some(Intrinsic::Math(MathOp::FusedMultiplyAdd(_)))) => {
                call_of(meta.method(method), method)
            }
            Ok(f) => f,
            Err(why) => return Ok(Err(why)),
        };
        lanner_ir::verify(&f).map_err(|error| Error::Bug(format!("after parsing: {error}")))?;
        let mut cx = Context::new(&mut meta, &support, &switches, &may_inline);
        lanner_optimizer::optimize(&mut f, &mut cx, |_, _, _| ()).map_err(|error| Error::Bug(error.to_string()))?;
        if !statics.resolve(classes, &f) {
            expect_long_loops(&mut f);
            return Ok(Ok(f));
        }
    }
}

/// Stands for a native or abstract method. Where that is an intrinsic, the inliner expands it.
fn call_of(callee: &Method, method: MethodId) -> Function {
    let (mut f, signature) = (Function::default(), callee.signature());
    let (entry, dead) = (f.entry, f.constant(Const::Dead));
    let mut args: Vec<_> = signature.parameters.iter().map(|&kind| f.add_param(entry, Type::of(kind))).collect();
    let mut b = Builder::at_end(&mut f, entry);
    let frame = Frame::new(method, 0, Resume::InCall, 0, 0);
    args.push(b.emit(Op::State(frame), Type::State, &[dead]));
    let dispatch = if callee.is_static { Dispatch::Static } else { Dispatch::Virtual };
    let call = Call { method, dispatch, on_throw: OnThrow::Unwind, has_appendix: false, settled: false };
    let result = b.emit(Op::Call(call), signature.result.map_or(Type::Void, Type::of), &args);
    b.end(Flow::Return, signature.result.map(|_| result).as_slice(), Vec::new());
    f
}

/// Without a profile every branch is even, and LLVM does not vectorize a loop that it expects to run twice.
fn expect_long_loops(f: &mut Function) {
    const LEAVES: f32 = 0.002;
    let cfg = Cfg::new(f);
    for each in Loops::new(f, &cfg, &Dominators::new(f, &cfg)).all {
        for &block in &each.blocks {
            let end = &mut f[block].end;
            if end.flow == Flow::Branch && end.edges.iter().any(|edge| !each.contains(edge.target)) {
                for edge in &mut end.edges {
                    edge.probability = if each.contains(edge.target) { 1.0 - LEAVES } else { LEAVES };
                }
            }
        }
    }
}

impl Kernel {
    pub fn new(mut classes: Classes, root: MethodId, target: Target) -> Result<Kernel> {
        classes.set_intrinsics(target.intrinsics());
        classes.drops_messages = true;
        let (symbol, statics) = (c_name(classes.symbols(), root), Statics::new(root));
        let (parameters, result, functions, recursive, tags) = Default::default();
        let mut kernel =
            Kernel { classes, target, root, symbol, parameters, result, functions, recursive, statics, tags };
        kernel.read_signature()?;
        kernel.collect()?;
        kernel.number_classes()?;
        Ok(kernel)
    }

    pub fn name(&self) -> String {
        check::short_name(self.classes.symbols(), self.root)
    }

    fn read_signature(&mut self) -> Result<()> {
        let method = self.classes.symbols().method(self.root).clone();
        let refuse = |why: String| {
            let (name, start) = (self.name(), self.classes.describe(self.root, 0));
            let start = if method.code_size > 0 { format!(" (it starts with {start})") } else { String::new() };
            Error::Refused(format!("{name} needs the JVM, since {why}{start}; only --emit ir works for it"))
        };
        if !method.is_static {
            return Err(refuse("it is not static".into()));
        }
        let shape = |descriptor: &str, role: &str| {
            let why = format!("it {role} {}, which is no primitive or array of primitives", java_type(descriptor));
            Shape::parse(descriptor).ok_or_else(|| refuse(why))
        };
        let (parameters, result) = split_method(&method.descriptor).unwrap_or_default();
        let parameters = parameters.into_iter().map(|parameter| shape(parameter, "takes")).collect::<Result<_>>()?;
        (self.parameters, self.result) = (parameters, (result != "V").then(|| shape(result, "returns")).transpose()?);
        Ok(())
    }

    /// Nearest callees first, so that an error is as close to the user's code as can be.
    fn collect(&mut self) -> Result<()> {
        let (mut pending, mut size) = (VecDeque::from([(self.root, Vec::new())]), 0);
        let mut calls = Vec::new();
        while let Some((method, callers)) = pending.pop_front() {
            if self.functions.contains_key(&method) {
                continue;
            }
            // Without inlining, a caller's handler sees what a callee's checks throw, and errors name their caller.
            let f = match self.function(method, true)? {
                Ok(f) => f,
                Err(_) => self.function(method, false)?.map_err(|refusal| refusal.explain(self, &callers))?,
            };
            for value in instructions(&f) {
                size += 1;
                if let (Op::Call(call), Some(state)) = (f[value].op, f.state_of(value))
                    && check::builtin(self.classes.symbols(), call.method).is_none()
                {
                    let here =
                        f.frames(state).map(|state| Position { method: state.frame.method, bci: state.frame.bci });
                    pending.push_back((call.method, here.chain(callers.iter().copied()).collect()));
                    calls.push((method, call.method));
                }
            }
            self.functions.insert(method, f);
            if self.functions.len() > MAX_FUNCTIONS || size > MAX_INSTRUCTIONS {
                let limits = format!("{MAX_FUNCTIONS} methods and {MAX_INSTRUCTIONS} instructions");
                return Err(Error::Refused(format!("{} is over the limit of {limits} in one kernel", self.name())));
            }
        }
        self.recursive = recursive_methods(&calls);
        Ok(())
    }

    fn function(&mut self, method: MethodId, inlines: bool) -> Result<std::result::Result<Function, Obstacle>> {
        let callee = self.classes.symbols().method(method);
        if callee.code_size == 0 && !callee.is_intrinsic {
            return Ok(Err(Obstacle::unparsable(self.classes.symbols(), method, Unparsable::NoBytecode)));
        }
        Ok(match optimize(&mut self.classes, &mut self.statics, method, &self.target, inlines)? {
            Ok(f) => check::function(&mut self.classes, &self.statics, method, &f).map(|()| f),
            Err(why) => Err(Obstacle::unparsable(self.classes.symbols(), method, why)),
        })
    }

    fn number_classes(&mut self) -> Result<()> {
        for code in 1..=STANDARD.len() as i32 {
            self.tags.insert(self.classes.class(&exceptions::class_name(code))?, code);
        }
        for primitive in &PRIMITIVES {
            self.tags.insert(self.classes.class(&format!("[{}", primitive.letter))?, primitive.array_tag());
        }
        for (name, tag) in ["java/lang/String", "java/lang/Class"].into_iter().zip(1..) {
            self.tags.insert(self.classes.class(name)?, -(PRIMITIVES.len() as i32) - tag);
        }
        let all = self.functions.values().flat_map(|f| instructions(f).map(|value| f[value].op));
        let mut others: Vec<_> =
            all.filter_map(|op| if let Op::New(class) = op { Some(class) } else { None }).collect();
        others.retain(|class| !self.tags.contains_key(class));
        // By name, so that the codes do not depend on the target.
        others.sort_by_key(|&class| &self.classes.symbols().class(class).name);
        others.dedup();
        self.tags.extend(others.into_iter().zip(FIRST_OTHER..));
        Ok(())
    }

    /// The status codes in order, each with its class's name.
    pub(crate) fn exceptions(&self) -> BTreeMap<i32, &str> {
        let name = |class| self.classes.symbols().class(class).name.as_str();
        self.tags.iter().filter(|tag| *tag.1 > 0).map(|(&class, &code)| (code, name(class))).collect()
    }

    pub(crate) fn element(&self, array: ClassId) -> &'static Primitive {
        self.classes.symbols().class(array).element.and_then(Primitive::of).expect("other arrays were refused")
    }
}

/// The methods that can reach themselves through these pairs of a caller and a callee.
fn recursive_methods(calls: &[(MethodId, MethodId)]) -> BTreeSet<MethodId> {
    // A method's number is the index of its node.
    let graph =
        DiGraph::<(), ()>::from_edges(calls.iter().map(|&(MethodId(caller), MethodId(callee))| (caller, callee)));
    let mut components = kosaraju_scc(&graph);
    components.retain(|nodes| nodes.len() > 1 || graph.contains_edge(nodes[0], nodes[0]));
    components.into_iter().flatten().map(|node| MethodId(node.index() as u32)).collect()
}

/// `Class_method`, without the package.
fn c_name(symbols: &Symbols, method: MethodId) -> String {
    let method = symbols.method(method);
    let class = symbols.class(method.holder).name.rsplit('.').next().unwrap_or_default();
    identifier(&format!("{class}_{}", method.name))
}

pub fn identifier(name: &str) -> String {
    let each = |(index, letter): (usize, char)| match letter {
        'a'..='z' | 'A'..='Z' | '_' => letter.to_string(),
        '0'..='9' if index > 0 => letter.to_string(),
        '$' | '.' => "_".into(),
        _ => format!("_u{:04x}", u32::from(letter)),
    };
    name.char_indices().map(each).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_methods_on_a_cycle_are_recursive() {
        // 0 calls into the cycle of 1 and 2, which leads through 3 to 7, which calls itself.
        let calls = [(0, 1), (1, 2), (2, 1), (2, 3), (3, 7), (7, 7), (7, 4), (0, 4)];
        let calls = calls.map(|(caller, callee)| (MethodId(caller), MethodId(callee)));
        assert_eq!(recursive_methods(&calls), [1, 2, 7].map(MethodId).into());
        assert_eq!(recursive_methods(&[]), BTreeSet::new());
    }
}
