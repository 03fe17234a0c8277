//! Prints a function, renumbered, with the names of its symbols as comments.

use std::fmt::Write;

use cranelift_entity::SecondaryMap;
use lanner_metadata::{Constant, Symbols};

use crate::analysis::Cfg;
use crate::{Access, Barrier, Const, Edge, Exit, Flow, Function, Op, Order, Place, Type, Value};

pub fn print(f: &Function, symbols: &Symbols) -> String {
    let cfg = f.cfg();
    let mut numbers = SecondaryMap::new();
    let defined = cfg.order.iter().flat_map(|&block| f[block].params.iter().chain(&f[block].insts));
    for (number, &value) in defined.filter(|&&value| f[value].ty != Type::Void).enumerate() {
        numbers[value] = Some(number);
    }
    let printer = Printer { f, cfg: &cfg, symbols, numbers };
    let mut text = String::new();
    printer.function(&mut text).expect("a string takes any text");
    text
}

struct Printer<'a> {
    f: &'a Function,
    cfg: &'a Cfg,
    symbols: &'a Symbols,
    numbers: SecondaryMap<Value, Option<usize>>,
}

impl Printer<'_> {
    fn function(&self, out: &mut String) -> std::fmt::Result {
        let f = self.f;
        for (number, &block) in self.cfg.order.iter().enumerate() {
            let params: Vec<_> =
                f[block].params.iter().map(|&param| format!("{}: {}", self.value(param), f[param].ty)).collect();
            writeln!(out, "b{number}{}:", bracketed('(', &params.join(", "), ')'))?;
            for &value in &f[block].insts {
                let inst = &f[value];
                let result =
                    if inst.ty == Type::Void { String::new() } else { format!("{} = {} ", self.value(value), inst.ty) };
                let line = format!("{result}{} {}", operation(inst.op), self.values(&inst.args));
                let comment = self.comment(inst.op).map(|name| format!("  ; {}", name.escape_debug()));
                writeln!(out, "    {}{}", line.trim_end(), comment.unwrap_or_default())?;
            }
            let end = &f[block].end;
            let edges = end.edges.iter().map(|edge| self.edge(edge, end.edges.len() > 1));
            let operands: Vec<_> = end.args.iter().map(|&argument| self.value(argument)).chain(edges).collect();
            writeln!(out, "    {}", format!("{} {}", flow(&end.flow), operands.join(", ")).trim_end())?;
        }
        Ok(())
    }

    fn edge(&self, edge: &Edge, is_choice: bool) -> String {
        let probability = if is_choice { format!(" @{:.3}", edge.probability) } else { String::new() };
        format!("b{}{}{probability}", self.cfg.position(edge.target), bracketed('(', &self.values(&edge.args), ')'))
    }

    fn values(&self, values: &[Value]) -> String {
        values.iter().map(|&value| self.value(value)).collect::<Vec<_>>().join(", ")
    }

    fn value(&self, value: Value) -> String {
        match (self.f.as_const(value), self.numbers[value]) {
            (Some(literal), _) => constant(literal),
            (None, Some(number)) => format!("v{number}"),
            (None, None) => format!("missing_{value}"),
        }
    }

    fn comment(&self, op: Op) -> Option<String> {
        let class =
            |id: lanner_metadata::ClassId| self.symbols.classes.get(id.0 as usize).map(|class| class.name.clone());
        match op {
            Op::Call(call) => {
                let method = self.symbols.methods.get(call.method.0 as usize)?;
                Some(format!("{}.{}", class(method.holder)?, method.name))
            }
            Op::State(frame) => self.symbols.methods.get(frame.method.0 as usize).map(|method| method.name.clone()),
            Op::Virtual(object) => class(object.class),
            Op::BoxVector(boxed) | Op::UnboxVector(boxed) => class(boxed.class),
            Op::InstanceOf(id) | Op::HasClass(id) | Op::Initialized(id) | Op::New(id) | Op::NewArray(id) => class(id),
            _ => None,
        }
    }
}

fn bracketed(open: char, inside: &str, close: char) -> String {
    if inside.is_empty() { String::new() } else { format!("{open}{inside}{close}") }
}

fn constant(constant: Const) -> String {
    match constant {
        Const::Bool(flag) => flag.to_string(),
        Const::Dead => "_".into(),
        Const::Java(Constant::Int(number)) => number.to_string(),
        Const::Java(Constant::Long(number)) => format!("{number}L"),
        Const::Java(Constant::Float(bits)) if f32::from_bits(bits).is_nan() => format!("#{bits}F"),
        Const::Java(Constant::Float(bits)) => format!("{:?}F", f32::from_bits(bits)),
        Const::Java(Constant::Double(bits)) if f64::from_bits(bits).is_nan() => format!("#{bits}D"),
        Const::Java(Constant::Double(bits)) => format!("{:?}D", f64::from_bits(bits)),
        Const::Java(Constant::Null) => "null".into(),
        Const::Java(Constant::Object(object)) => format!("o{}", object.0),
    }
}

fn exit(exit: Exit) -> String {
    format!("{}{}", exit.reason, if exit.speculative { "" } else { " expected" })
}

fn access(access: Access) -> String {
    let mut words = vec![access.kind.to_string()];
    words.push(match access.place {
        Place::Field(field) => {
            let class = field.class.map(|class| format!(" c{}", class.0)).unwrap_or_default();
            format!("field c{} {} {}{class}", field.holder.0, field.offset, field.mutability)
        }
        Place::Element => "element".into(),
        Place::Within(kind) => format!("within {kind}"),
        Place::Heap => "heap".into(),
        Place::Anywhere => "anywhere".into(),
        Place::Native => "native".into(),
    });
    words.extend((access.order != Order::Plain).then(|| access.order.to_string()));
    words.extend((access.barrier != Barrier::Usual).then(|| access.barrier.to_string()));
    words.join(" ")
}

fn operation(op: Op) -> String {
    match op {
        Op::Const(literal) => constant(literal),
        Op::Param => "param".into(),
        Op::Unary(operation) => operation.to_string(),
        Op::Binary(operation) => operation.to_string(),
        Op::Compare(operation) => operation.to_string(),
        Op::Primitive(operation) => operation.to_string(),
        Op::Routine(operation) => operation.to_string(),
        Op::Scan(kind, cond) => format!("scan<{kind} {cond}>"),
        Op::LoadLanes(kind) => format!("load_lanes<{kind}>"),
        Op::Lanewise(operation) => format!("lanewise<{operation}>"),
        Op::CompareLanes(cond) => format!("compare_lanes<{cond}>"),
        Op::Reduce(operation) => format!("reduce<{operation}>"),
        Op::Vector(operation) => operation.to_string(),
        Op::BoxVector(boxed) => format!("box_vector<c{} {}>", boxed.class.0, boxed.payload),
        Op::UnboxVector(boxed) => format!("unbox_vector<c{} {}>", boxed.class.0, boxed.payload),
        Op::Count(site) => format!("count<{} {} {}>", site.context.0, site.bci, site.successors),
        Op::CountClass(site, class) => format!("count_class<{} {} c{}>", site.context.0, site.bci, class.0),
        Op::Select => "select".into(),
        Op::State(frame) => {
            let nested =
                if frame.nested_locks == 0 { String::new() } else { format!(" nested {}", frame.nested_locks) };
            format!(
                "state<m{} {} {} {} {}{nested}>",
                frame.method.0, frame.bci, frame.resume, frame.locals, frame.stack
            )
        }
        Op::Guard(guard) => format!("guard<{}>", exit(guard)),
        Op::Poll => "poll".into(),
        Op::Anchor => "anchor".into(),
        Op::Virtual(object) => {
            format!("virtual<c{} {}{}>", object.class.0, object.number, if object.is_box { " box" } else { "" })
        }
        Op::Load(location) => format!("load<{}>", access(location)),
        Op::Store(location) => format!("store<{}>", access(location)),
        Op::Atomic(op, location) => format!("atomic<{op} {}>", access(location)),
        Op::Fence(fence) => format!("fence<{fence}>"),
        Op::ArrayLength => "array_length".into(),
        Op::InstanceOf(class) => format!("instance_of<c{}>", class.0),
        Op::HasClass(class) => format!("has_class<c{}>", class.0),
        Op::Initialized(class) => format!("initialized<c{}>", class.0),
        Op::New(class) => format!("new<c{}>", class.0),
        Op::NewArray(class) => format!("new_array<c{}>", class.0),
        Op::NewUnfilled(class) => format!("new_unfilled<c{}>", class.0),
        Op::Lock => "lock".into(),
        Op::Unlock => "unlock".into(),
        Op::Call(call) => {
            let appendix = if call.has_appendix { " appendix" } else { "" };
            let settled = if call.settled { " settled" } else { "" };
            format!("call<m{} {} {}{appendix}{settled}>", call.method.0, call.dispatch, call.on_throw)
        }
        Op::Caught => "caught".into(),
    }
}

fn flow(flow: &Flow) -> String {
    match flow {
        Flow::Open => "open".into(),
        Flow::Jump => "jump".into(),
        Flow::Branch => "branch".into(),
        Flow::Switch(keys) => format!("switch<{}>", keys.iter().map(i32::to_string).collect::<Vec<_>>().join(" ")),
        Flow::Invoke => "invoke".into(),
        Flow::Return => "return".into(),
        Flow::Throw => "throw".into(),
        Flow::Trap(trap) => format!("trap<{}>", exit(*trap)),
    }
}
