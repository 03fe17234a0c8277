//! Bytecode as text, with what its operands resolved to and what the profile saw.

use std::sync::LazyLock;

use lanner_ir::Position;
use lanner_metadata::{Body, Constant, Linked, MethodId};

use crate::listing::Listing;
use crate::places::{Places, simple_name};

/// By opcode. `A|B:X|Y` stands for AX AY BX BY.
const MNEMONICS: &str = "nop aconst_null iconst_:m1|0|1|2|3|4|5 lconst_:0|1 fconst_:0|1|2 dconst_:0|1 bipush sipush \
    ldc ldc_w ldc2_w i|l|f|d|a:load iload_|lload_|fload_|dload_|aload_:0|1|2|3 i|l|f|d|a|b|c|s:aload i|l|f|d|a:store \
    istore_|lstore_|fstore_|dstore_|astore_:0|1|2|3 i|l|f|d|a|b|c|s:astore pop pop2 dup|dup2:|_x1|_x2 swap \
    i|l|f|d:add i|l|f|d:sub i|l|f|d:mul i|l|f|d:div i|l|f|d:rem i|l|f|d:neg i|l:shl i|l:shr i|l:ushr i|l:and i|l:or \
    i|l:xor iinc i2:l|f|d l2:i|f|d f2:i|l|d d2:i|l|f i2:b|c|s lcmp fcmp|dcmp:l|g if|if_icmp:eq|ne|lt|ge|gt|le \
    if_acmp:eq|ne goto jsr ret table|lookup:switch i|l|f|d|a|:return get|put:static get|put:field \
    invoke:virtual|special|static|interface|dynamic new newarray anewarray arraylength athrow checkcast instanceof \
    monitor:enter|exit wide multianewarray ifnull ifnonnull goto_w jsr_w";
const WIDE: i32 = 196;

static NAMES: LazyLock<Vec<String>> = LazyLock::new(|| {
    let groups = MNEMONICS.split_whitespace().map(|word| word.split_once(':').unwrap_or((word, "")));
    let expand = |(heads, tails): (&'static str, &'static str)| {
        heads.split('|').flat_map(move |head| tails.split('|').map(move |tail| format!("{head}{tail}")))
    };
    groups.flat_map(expand).collect()
});

pub fn listing(methods: &[MethodId], places: &mut Places) -> Listing {
    let mut listing = Listing::new("bytecode", "Bytecode");
    for &method in methods {
        let Some(body) = places.body(method) else { continue };
        listing.push(0, &places.symbols.method_name(method));
        let mut reader = Reader { code: &body.code, at: 0 };
        while reader.at < body.code.len() {
            let bci = reader.at as u32;
            let place = places.of(Some(Position { method, bci }));
            let Some(text) = reader.instruction() else {
                listing.push(place, &format!("{bci:5}  malformed"));
                break;
            };
            let (operand, profile) = (operand(body, bci, places), profile(body, bci, places));
            listing.push(place, &format!("{bci:5}  {text}{operand}{profile}"));
        }
        for it in &body.handlers {
            let class = it.class.map_or("any", |class| &places.symbols.class(class).name);
            listing.push(0, &format!("       ; from {} to {}, {class} goes to {}", it.start, it.end, it.target));
        }
    }
    listing
}

fn operand(body: &Body, bci: u32, places: &Places) -> String {
    let class = |id| simple_name(&places.symbols.class(id).name);
    match body.link(bci) {
        None => String::new(),
        Some(Linked::Class(id)) => format!(" {}", class(*id)),
        Some(Linked::Field(field)) => format!(" {}.{}", class(field.holder), field.name),
        Some(Linked::Method { method, .. }) => format!(" {}", places.short_name(*method)),
        Some(Linked::Constant(constant)) => match *constant {
            Constant::Int(it) => format!(" {it}"),
            Constant::Long(it) => format!(" {it}L"),
            Constant::Float(bits) => format!(" {:?}F", f32::from_bits(bits)),
            Constant::Double(bits) => format!(" {:?}D", f64::from_bits(bits)),
            Constant::Null => " null".into(),
            Constant::Object(it) => format!(" o{} ({})", it.0, class(places.symbols.object(it).class)),
        },
    }
}

fn profile(body: &Body, bci: u32, places: &Places) -> String {
    let Some(site) = body.profile.at(bci) else { return String::new() };
    let mut facts = match &site.successors[..] {
        [] => Vec::new(),
        [taken, not_taken] if !matches!(body.code[bci as usize], 170 | 171) => {
            vec![format!("taken {taken}, not taken {not_taken}")]
        }
        counts => vec![format!("counts {counts:?}")],
    };
    let name = |id| simple_name(&places.symbols.class(id).name);
    facts.extend(site.classes.iter().map(|it| format!("{} {}", name(it.class), it.count)));
    facts.extend((site.other_classes > 0).then(|| format!("other classes {}", site.other_classes)));
    facts.extend(site.null_seen.then(|| "null seen".into()));
    facts.extend(site.exception_seen.then(|| "exception seen".into()));
    if facts.is_empty() { String::new() } else { format!("  ; {}", facts.join(", ")) }
}

struct Reader<'a> {
    code: &'a [u8],
    at: usize,
}

impl Reader<'_> {
    fn unsigned(&mut self, size: usize) -> Option<i32> {
        let bytes = self.code.get(self.at..self.at + size)?;
        self.at += size;
        Some(bytes.iter().fold(0, |number, &byte| number << 8 | i32::from(byte)))
    }

    fn signed(&mut self, size: usize) -> Option<i64> {
        let unused = 32 - 8 * size;
        Some((self.unsigned(size)? << unused >> unused).into())
    }

    /// Leaves out pool indices, which mean nothing in a recording.
    fn instruction(&mut self) -> Option<String> {
        let bci = self.at as i64;
        let (op, width) = match self.unsigned(1)? {
            WIDE => (self.unsigned(1)?, 2),
            op => (op, 1),
        };
        let name = NAMES.get(op as usize)?;
        let operands = match op {
            16..=17 => self.signed(op as usize - 15)?.to_string(),
            21..=25 | 54..=58 | 169 => self.unsigned(width)?.to_string(),
            132 => format!("{}, {}", self.unsigned(width)?, self.signed(width)?),
            153..=168 | 198..=199 => (bci + self.signed(2)?).to_string(),
            200..=201 => (bci + self.signed(4)?).to_string(),
            170..=171 => self.switch(bci, op == 170)?,
            _ => {
                let size = match op {
                    18 | 188 => 1,
                    19..=20 | 178..=184 | 187 | 189 | 192..=193 => 2,
                    197 => 3,
                    185..=186 => 4,
                    _ => 0,
                };
                return self.unsigned(size).map(|_| name.clone());
            }
        };
        Some(format!("{name} {operands}"))
    }

    fn switch(&mut self, bci: i64, is_table: bool) -> Option<String> {
        self.at = self.at.next_multiple_of(4);
        let default = bci + self.signed(4)?;
        let mut text = String::new();
        for case in if is_table { self.signed(4)?..=self.signed(4)? } else { 1..=self.signed(4)? } {
            text += &format!("{}: {}, ", if is_table { case } else { self.signed(4)? }, bci + self.signed(4)?);
        }
        Some(format!("{text}default: {default}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn text(code: &[u8]) -> Option<String> {
        Reader { code, at: 0 }.instruction()
    }

    #[test]
    fn mnemonics_stand_at_their_opcodes() {
        let known = [(26, "iload_0"), (86, "sastore"), (94, "dup2_x2"), (132, "iinc"), (160, "if_icmpne")];
        for (op, name) in known.into_iter().chain([(177, "return"), (179, "putstatic"), (196, "wide"), (201, "jsr_w")])
        {
            assert_eq!(NAMES[op], name);
        }
    }

    #[test]
    fn operands_are_decoded_and_damage_is_noticed() {
        assert_eq!(text(&[196, 132, 1, 0, 255, 254]).unwrap(), "iinc 256, -2");
        let lookup = [171, 0, 0, 0, 0, 0, 0, 9, 0, 0, 0, 1, 255, 255, 255, 255, 0, 0, 0, 20];
        assert_eq!(text(&lookup).unwrap(), "lookupswitch -1: 20, default: 9");
        assert_eq!((text(&lookup[..19]), text(&[250])), (None, None));
    }
}
