//! Reads the text form. The result still has to be verified.

use std::str::FromStr;

use hashbrown::HashMap;
use lanner_metadata::{ClassId, Constant, MethodId, ObjectId};
use lanner_profile::{CountedSite, InliningContext};

use crate::{
    Access, Barrier, Block, Call, Const, Edge, Exit, FieldRef, Flow, Frame, Function, Inst, Op, Order, Place,
    Terminator, Type, Value, Values, VectorBox,
};

#[derive(Debug, PartialEq, thiserror::Error)]
#[error("line {line}: {problem}")]
pub struct ParseError {
    pub line: usize,
    pub problem: String,
}

type Parsed<T> = Result<T, String>;

pub fn parse(text: &str) -> Result<Function, ParseError> {
    let lines: Vec<_> = text.lines().zip(1..).map(|(line, number)| (tokenize(line), number)).collect();
    let mut parser = Parser { f: Function::default(), values: HashMap::new(), blocks: HashMap::new(), current: None };
    // Names first, since a use may come before its definition.
    for step in [Parser::declare, Parser::line] {
        parser.current = None;
        for (tokens, line) in lines.iter().filter(|(tokens, _)| !tokens.is_empty()) {
            step(&mut parser, Tokens(tokens)).map_err(|problem| ParseError { line: *line, problem })?;
        }
    }
    Ok(parser.f)
}

/// Commas only separate.
fn tokenize(line: &str) -> Vec<&str> {
    let is_mark = |c: char| "()<>:=@".contains(c);
    let code = line.split(';').next().unwrap_or_default();
    let words = code.split(|c: char| c == ',' || c.is_whitespace()).flat_map(|word| word.split_inclusive(is_mark));
    let tokens =
        words.flat_map(|word| if word.ends_with(is_mark) { word.split_at(word.len() - 1).into() } else { [word, ""] });
    tokens.filter(|token| !token.is_empty()).collect()
}

struct Tokens<'t, 'a>(&'t [&'a str]);

impl<'a> Tokens<'_, 'a> {
    fn next(&mut self) -> Parsed<&'a str> {
        self.0.split_off_first().copied().ok_or_else(|| "the line ends too soon".into())
    }

    fn eat(&mut self, token: &str) -> bool {
        self.0.first() == Some(&token) && self.next().is_ok()
    }

    fn expect(&mut self, token: &str) -> Parsed<()> {
        if self.eat(token) { Ok(()) } else { Err(format!("expected `{token}`")) }
    }

    fn optional<T: FromStr>(&mut self) -> Option<T> {
        let parsed = self.0.first()?.parse().ok()?;
        self.0 = &self.0[1..];
        Some(parsed)
    }

    fn word<T: FromStr>(&mut self) -> Parsed<T> {
        let token = self.next()?;
        token.parse().map_err(|_| format!("unexpected `{token}`"))
    }

    fn id(&mut self, prefix: char) -> Parsed<u32> {
        let token = self.next()?;
        numbered(token, prefix).ok_or_else(|| format!("expected a name like {prefix}0, not `{token}`"))
    }

    fn peek_id(&self, prefix: char) -> bool {
        self.0.first().is_some_and(|token| numbered(token, prefix).is_some())
    }

    fn class(&mut self) -> Parsed<ClassId> {
        self.id('c').map(ClassId)
    }

    fn exit(&mut self) -> Parsed<Exit> {
        Ok(Exit { reason: self.word()?, speculative: !self.eat("expected") })
    }

    fn access(&mut self) -> Parsed<Access> {
        let kind = self.word()?;
        let place = match self.next()? {
            "field" => Place::Field(FieldRef {
                holder: self.class()?,
                offset: self.word()?,
                mutability: self.word()?,
                class: if self.peek_id('c') { Some(self.class()?) } else { None },
            }),
            "element" => Place::Element,
            "within" => Place::Within(self.word()?),
            "heap" => Place::Heap,
            "anywhere" => Place::Anywhere,
            "native" => Place::Native,
            other => return Err(format!("`{other}` is not a place")),
        };
        let order = self.optional().unwrap_or(Order::Plain);
        Ok(Access { place, kind, order, barrier: self.optional().unwrap_or(Barrier::Usual) })
    }

    fn operation(&mut self, name: &str) -> Parsed<Op> {
        Ok(match name {
            "select" => Op::Select,
            "state" => Op::State(Frame {
                method: MethodId(self.id('m')?),
                bci: self.word()?,
                resume: self.word()?,
                locals: self.word::<u16>()?.into(),
                stack: self.word::<u16>()?.into(),
                nested_locks: if self.eat("nested") { self.word()? } else { 0 },
            }),
            "guard" => Op::Guard(self.exit()?),
            "scan" => Op::Scan(self.word()?, self.word()?),
            "load_lanes" => Op::LoadLanes(self.word()?),
            "lanewise" => Op::Lanewise(self.word()?),
            "compare_lanes" => Op::CompareLanes(self.word()?),
            "reduce" => Op::Reduce(self.word()?),
            "box_vector" => Op::BoxVector(VectorBox { class: self.class()?, payload: self.word()? }),
            "unbox_vector" => Op::UnboxVector(VectorBox { class: self.class()?, payload: self.word()? }),
            "count" => Op::Count(CountedSite {
                context: InliningContext(self.word()?),
                bci: self.word()?,
                successors: self.word()?,
            }),
            "count_class" => {
                let site = CountedSite { context: InliningContext(self.word()?), bci: self.word()?, successors: 0 };
                Op::CountClass(site, self.class()?)
            }
            "poll" => Op::Poll,
            "anchor" => Op::Anchor,
            "virtual" => {
                Op::Virtual(crate::Virtual { class: self.class()?, number: self.word()?, is_box: self.eat("box") })
            }
            "load" => Op::Load(self.access()?),
            "store" => Op::Store(self.access()?),
            "atomic" => Op::Atomic(self.word()?, self.access()?),
            "fence" => Op::Fence(self.word()?),
            "array_length" => Op::ArrayLength,
            "instance_of" => Op::InstanceOf(self.class()?),
            "has_class" => Op::HasClass(self.class()?),
            "initialized" => Op::Initialized(self.class()?),
            "new" => Op::New(self.class()?),
            "new_unfilled" => Op::NewUnfilled(self.class()?),
            "new_array" => Op::NewArray(self.class()?),
            "lock" => Op::Lock,
            "unlock" => Op::Unlock,
            "call" => Op::Call(Call {
                method: MethodId(self.id('m')?),
                dispatch: self.word()?,
                on_throw: self.word()?,
                has_appendix: self.eat("appendix"),
                settled: self.eat("settled"),
            }),
            "caught" => Op::Caught,
            _ => (name.parse().map(Op::Unary))
                .or_else(|_| name.parse().map(Op::Binary))
                .or_else(|_| name.parse().map(Op::Compare))
                .or_else(|_| name.parse().map(Op::Primitive))
                .or_else(|_| name.parse().map(Op::Routine))
                .or_else(|_| name.parse().map(Op::Vector))
                .map_err(|_| format!("`{name}` is not an operation"))?,
        })
    }

    fn flow(&mut self, name: &str) -> Parsed<Option<Flow>> {
        Ok(Some(match name {
            "jump" => Flow::Jump,
            "branch" => Flow::Branch,
            "switch" => Flow::Switch(std::iter::from_fn(|| self.optional()).collect()),
            "invoke" => Flow::Invoke,
            "return" => Flow::Return,
            "throw" => Flow::Throw,
            "trap" => Flow::Trap(self.exit()?),
            _ => return Ok(None),
        }))
    }
}

fn numbered(token: &str, prefix: char) -> Option<u32> {
    token.strip_prefix(prefix)?.parse().ok()
}

fn constant(token: &str) -> Option<Const> {
    let java = match (token, token.strip_prefix('#')) {
        ("_", _) => return Some(Const::Dead),
        ("true" | "false", _) => return Some(Const::Bool(token == "true")),
        ("null", _) => Constant::Null,
        (_, Some(bits)) => match bits.strip_suffix('F') {
            Some(bits) => Constant::Float(bits.parse().ok()?),
            None => Constant::Double(bits.strip_suffix('D')?.parse().ok()?),
        },
        _ if token.starts_with('o') => Constant::Object(ObjectId(numbered(token, 'o')?)),
        _ => match token.split_at_checked(token.len() - 1)? {
            (digits, "L") => Constant::Long(digits.parse().ok()?),
            (digits, "F") => Constant::Float(digits.parse::<f32>().ok()?.to_bits()),
            (digits, "D") => Constant::Double(digits.parse::<f64>().ok()?.to_bits()),
            _ => Constant::Int(token.parse().ok()?),
        },
    };
    Some(Const::Java(java))
}

struct Parser {
    f: Function,
    values: HashMap<u32, Value>,
    blocks: HashMap<u32, Block>,
    current: Option<Block>,
}

impl Parser {
    fn declare(&mut self, mut tokens: Tokens) -> Parsed<()> {
        if tokens.peek_id('v') {
            let value = self.f.create(Op::Param, Type::Void, &[]);
            return self.name(tokens.id('v')?, value);
        }
        if !tokens.peek_id('b') {
            return Ok(());
        }
        let block = if self.blocks.is_empty() { self.f.entry } else { self.f.add_block() };
        let number = tokens.id('b')?;
        if self.blocks.insert(number, block).is_some() {
            return Err(format!("b{number} is defined twice"));
        }
        if tokens.eat("(") {
            while !tokens.eat(")") {
                let number = tokens.id('v')?;
                tokens.expect(":")?;
                let param = self.f.add_param(block, tokens.word()?);
                self.name(number, param)?;
            }
        }
        tokens.expect(":")
    }

    fn name(&mut self, number: u32, value: Value) -> Parsed<()> {
        self.values.insert(number, value).map_or(Ok(()), |_| Err(format!("v{number} is defined twice")))
    }

    fn line(&mut self, mut tokens: Tokens) -> Parsed<()> {
        if tokens.peek_id('b') {
            self.current = Some(self.block(&mut tokens)?);
            return Ok(());
        }
        let block = self.current.ok_or("this line is outside any block")?;
        let (value, ty) = if tokens.peek_id('v') {
            let value = self.value(&mut tokens)?;
            tokens.expect("=")?;
            (value, tokens.word()?)
        } else {
            (self.f.create(Op::Param, Type::Void, &[]), Type::Void)
        };
        let name = tokens.next()?;
        let has_immediates = tokens.eat("<");
        let flow = if ty == Type::Void { tokens.flow(name)? } else { None };
        let op = if flow.is_none() { tokens.operation(name)? } else { Op::Param };
        if has_immediates {
            tokens.expect(">")?;
        }
        let mut args = Values::new();
        while !(tokens.0.is_empty() || flow.is_some() && tokens.peek_id('b')) {
            args.push(self.value(&mut tokens)?);
        }
        match flow {
            Some(flow) => {
                self.f[block].end = Terminator { flow, args, edges: self.edges(&mut tokens)? };
                self.current = None;
            }
            None => {
                self.f[value] = Inst { op, ty, args };
                self.f[block].insts.push(value);
            }
        }
        Ok(())
    }

    fn edges(&mut self, tokens: &mut Tokens) -> Parsed<Vec<Edge>> {
        let mut edges = Vec::new();
        while !tokens.0.is_empty() {
            let mut edge = Edge::to(self.block(tokens)?, &[]);
            if tokens.eat("(") {
                while !tokens.eat(")") {
                    edge.args.push(self.value(tokens)?);
                }
            }
            edges.push((edge, if tokens.eat("@") { Some(tokens.word()?) } else { None }));
        }
        let even = 1.0 / edges.len() as f32;
        Ok(edges.into_iter().map(|(edge, given)| Edge { probability: given.unwrap_or(even), ..edge }).collect())
    }

    fn block(&self, tokens: &mut Tokens) -> Parsed<Block> {
        let number = tokens.id('b')?;
        self.blocks.get(&number).copied().ok_or_else(|| format!("b{number} is not defined"))
    }

    fn value(&mut self, tokens: &mut Tokens) -> Parsed<Value> {
        let token = tokens.next()?;
        match numbered(token, 'v') {
            Some(number) => self.values.get(&number).copied().ok_or_else(|| format!("{token} is not defined")),
            None => constant(token)
                .map(|literal| self.f.constant(literal))
                .ok_or_else(|| format!("`{token}` is not a value")),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::print;

    #[test]
    fn constants_survive_printing() {
        let text = "b0:\n    v0 = state state<m0 0 at 9 0> _, -1, 7L, -0.0F, 1e-7D, infF, #2143289345F, \
                    #9221120237041090561D, null, o3\n    trap<unreached expected> v0\n";
        assert_eq!(print(&parse(text).unwrap(), &Default::default()), text);
    }

    #[test]
    fn errors_name_the_line_and_the_cause() {
        let error = |text| parse(text).unwrap_err().to_string();
        assert_eq!(error("b0:\n  v0 = int frob 1"), "line 2: `frob` is not an operation");
        assert_eq!(error("b0:\n\n  return v9"), "line 3: v9 is not defined");
        assert_eq!(error("b0:\n  jump b1"), "line 2: b1 is not defined");
        assert_eq!(error("b0(v0: int"), "line 1: the line ends too soon");
        assert_eq!(error("poll"), "line 1: this line is outside any block");
        assert_eq!(error("b0:\n return é"), "line 2: `é` is not a value");
    }
}
