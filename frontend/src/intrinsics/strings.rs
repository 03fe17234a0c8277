//! Comparing, searching, hashing and recoding the arrays behind strings, and arrays at large.

use lanner_ir::{Access, Binary, Cond, Edge, Op, Place, Routine, Type, Unary, Value};
use lanner_metadata::Kind;

use super::routines::Address;
use super::{Expansion, Outcome};

impl Expansion<'_, '_, '_> {
    pub(super) fn string(&mut self, class: &str, name: &str, descriptor: &str) -> Option<Outcome> {
        self.may_use_routines()?;
        let (args, class) = (self.args, class.rsplit('.').next()?);
        // A string's chars are in an array of bytes.
        let unit = if class == "StringUTF16" { Kind::Char } else { Kind::Byte };
        let first = if descriptor.starts_with("([C") { Kind::Char } else { Kind::Byte };
        Some(Outcome::Value(match (class, name) {
            ("StringLatin1" | "Arrays", "equals") => self.equals(first, class == "Arrays"),
            ("StringLatin1" | "StringUTF16", "compareTo") => self.compare_to([args[0], args[1]], [unit; 2])?,
            ("StringLatin1", "compareToUTF16") => self.compare_to([args[0], args[1]], [Kind::Byte, Kind::Char])?,
            ("StringUTF16", "compareToLatin1") => {
                let opposite = self.compare_to([args[1], args[0]], [Kind::Byte, Kind::Char])?;
                self.e.unary(Unary::Neg, opposite)
            }
            ("StringLatin1", "indexOf") => self.index_of(Routine::FindBytes, [Kind::Byte; 2])?,
            ("StringUTF16", "indexOf") => self.index_of(Routine::FindChars, [Kind::Char; 2])?,
            ("StringUTF16", "indexOfLatin1") => self.index_of(Routine::FindBytesInChars, [Kind::Char, Kind::Byte])?,
            ("StringLatin1" | "StringUTF16", "indexOfChar") => self.index_of_char(unit),
            ("StringUTF16", "getChar") => {
                let address = self.char_address();
                self.e.emit(Op::Load(CHAR_IN_BYTES), Type::Int, &address)
            }
            ("StringUTF16", "putChar") => {
                let ([array, offset], value) = (self.char_address(), self.e.unary(Unary::ToChar, args[2]));
                self.e.emit(Op::Store(CHAR_IN_BYTES), Type::Void, &[array, offset, value]);
                return Some(Outcome::Void);
            }
            ("StringUTF16", "getChars") => {
                let count = self.e.binary(Binary::Sub, args[2], args[1]);
                self.require(Cond::Le, args[1], args[2]);
                self.range((args[0], Kind::Byte), args[1], count, 1);
                self.range((args[3], Kind::Char), args[4], count, 1);
                self.copy(Kind::Char, [args[0], args[1], args[3], args[4], count]);
                return Some(Outcome::Void);
            }
            ("StringCoding", "countPositives") => {
                let (bytes, zero) = (self.range((args[0], Kind::Byte), args[1], args[2], 0), self.e.int(0));
                self.scan(Kind::Byte, Cond::Lt, bytes, &[zero], args[2])
            }
            ("StringLatin1", "inflate") => {
                let to = if descriptor.contains("[C") { Kind::Char } else { Kind::Byte };
                let source = self.range((args[0], Kind::Byte), args[1], args[4], 0);
                let destination = self.range((args[2], to), args[3], args[4], 1);
                self.require_apart(args[0], args[2]);
                return self.routine(Routine::Widen, &[&source, &destination, &args[4..]]);
            }
            ("StringUTF16", "compress") | (_, "implEncodeISOArray") => self.narrow_up_to(first, 0xff)?,
            ("StringCoding", "implEncodeAsciiArray") => self.narrow_up_to(first, 0x7f)?,
            ("ArraysSupport", "vectorizedHashCode") => return self.hash_code(),
            ("ArraysSupport", "vectorizedMismatch") => return self.mismatch(),
            _ => return None,
        }))
    }

    fn scan(&mut self, kind: Kind, cond: Cond, elements: Address, other: &[Value], count: Value) -> Value {
        self.e.emit(Op::Scan(kind, cond), Type::Int, &[&elements, other, &[count]].concat())
    }

    fn require_apart(&mut self, source: Value, destination: Value) {
        let kinds = [0, 2].map(|it| self.types[it].element(self.e.meta));
        if kinds.contains(&None) || kinds[0] == kinds[1] {
            self.require(Cond::Ne, source, destination);
        }
    }

    /// The JDK checks the index.
    fn char_address(&mut self) -> Address {
        let array = self.non_null(self.args[0]);
        self.support.address(self.e, array, Kind::Byte, self.args[1], 1)
    }

    fn equals(&mut self, kind: Kind, takes_null: bool) -> Value {
        let (a, b, done) = (self.args[0], self.args[1], self.e.f.add_block());
        let (result, no) = (self.e.f.add_param(done, Type::Int), self.e.int(0));
        if takes_null {
            let is_same = self.e.compare(Cond::Eq, a, b);
            let answer = self.e.convert(is_same, Type::Int);
            for array in [a, b] {
                let is_null = self.e.compare_zero(Cond::Eq, array);
                self.e.leave_if(is_null, 0.01, Edge::to(done, &[answer]));
            }
        }
        let [left, right] = [a, b].map(|it| self.start(it, kind));
        let [length, other_length] = [a, b].map(|it| self.e.length(it));
        let differ = self.e.compare(Cond::Ne, length, other_length);
        self.e.leave_if(differ, 0.4, Edge::to(done, &[no]));
        let same = self.scan(kind, Cond::Ne, left, &right, length);
        let is_all = self.e.compare(Cond::Eq, same, length);
        let answer = self.e.convert(is_all, Type::Int);
        self.e.jump(done, &[answer]);
        self.e.block = done;
        result
    }

    fn compare_to(&mut self, arrays: [Value; 2], units: [Kind; 2]) -> Option<Value> {
        let done = self.e.f.add_block();
        let result = self.e.f.add_param(done, Type::Int);
        let [left, right] = arrays.map(|it| self.start(it, Kind::Byte));
        let [length, other_length] = [0, 1].map(|it| self.pieces(arrays[it], Kind::Byte, units[it].shift()));
        let shorter = self.e.binary(Binary::Min, length, other_length);
        let same = if units[0] == units[1] {
            self.scan(units[0], Cond::Ne, left, &right, shorter)
        } else {
            self.routine(Routine::MatchWide, &[&left, &right, &[shorter]])?.value()?
        };
        let (is_prefix, excess) =
            (self.e.compare(Cond::Eq, same, shorter), self.e.binary(Binary::Sub, length, other_length));
        self.e.leave_if(is_prefix, 0.2, Edge::to(done, &[excess]));
        let [a, b] = [0, 1].map(|it| {
            let address = self.support.address(self.e, arrays[it], Kind::Byte, same, units[it].shift());
            let value = self.e.emit(Op::Load(Access { kind: units[it], ..CHAR_IN_BYTES }), Type::Int, &address);
            let mask = self.e.int((1 << (8 << units[it].shift())) - 1);
            self.e.binary(Binary::And, value, mask)
        });
        let difference = self.e.binary(Binary::Sub, a, b);
        self.e.jump(done, &[difference]);
        self.e.block = done;
        Some(result)
    }

    /// `units` are the text's and the word's.
    fn index_of(&mut self, find: Routine, units: [Kind; 2]) -> Option<Value> {
        let zero = self.e.int(0);
        let [text, end, word, size, from] = self.args.try_into().unwrap_or_else(|_| {
            let arrays = [0, 1].map(|it| self.non_null(self.args[it]));
            let [end, size] = [0, 1].map(|it| self.pieces(arrays[it], Kind::Byte, units[it].shift()));
            [arrays[0], end, arrays[1], size, zero]
        });
        let has_word = self.e.compare_zero(Cond::Gt, size);
        self.slow_unless(has_word);
        let count = self.e.binary(Binary::Sub, end, from);
        let text = self.range((text, Kind::Byte), from, count, units[0].shift());
        let word = self.range((word, Kind::Byte), zero, size, units[1].shift());
        let found = self.routine(find, &[&text, &[count], &word, &[size]])?.value()?;
        let (is_missing, index) = (self.e.compare_zero(Cond::Lt, found), self.e.binary(Binary::Add, from, found));
        Some(self.e.select(is_missing, found, index))
    }

    fn index_of_char(&mut self, unit: Kind) -> Value {
        let (wanted, from, to) = (self.args[1], self.args[2], self.args[3]);
        let (to, none) = (self.e.binary(Binary::Max, from, to), self.e.int(-1));
        let count = self.e.binary(Binary::Sub, to, from);
        if unit == Kind::Char {
            let narrow = self.e.unary(Unary::ToChar, wanted);
            self.require(Cond::Eq, narrow, wanted);
        }
        let chars = self.range((self.args[0], Kind::Byte), from, count, unit.shift());
        let before = self.scan(unit, Cond::Eq, chars, &[wanted], count);
        let (is_missing, index) = (self.e.compare(Cond::Eq, before, count), self.e.binary(Binary::Add, from, before));
        self.e.select(is_missing, none, index)
    }

    /// Copies chars to bytes until one is above `most`, and gives how many.
    fn narrow_up_to(&mut self, from: Kind, most: i32) -> Option<Value> {
        let (args, most) = (self.args, self.e.int(most));
        let source = self.range((args[0], from), args[1], args[4], 1);
        let destination = self.range((args[2], Kind::Byte), args[3], args[4], 0);
        self.require_apart(args[0], args[2]);
        let count = self.scan(Kind::Char, Cond::Above, source, &[most], args[4]);
        self.routine(Routine::Narrow, &[&source, &destination, &[count]]).map(|_| count)
    }

    fn hash_code(&mut self) -> Option<Outcome> {
        let &[array, first, count, initial, view] = self.args else { return None };
        let Some((kind, view)) = self.types[0].element(self.e.meta).zip(self.e.f.as_integer(view)) else {
            return self.wait();
        };
        // The codes of `newarray`, where booleans stand for unsigned bytes.
        let (routine, shift) = match (view, kind) {
            (4, Kind::Byte) => (Routine::HashUnsignedBytes, 0),
            (5, Kind::Byte | Kind::Char) => (Routine::HashChars, 1),
            (8, Kind::Byte) => (Routine::HashBytes, 0),
            (9, Kind::Short) => (Routine::HashShorts, 1),
            (10, Kind::Int) => (Routine::HashInts, 2),
            _ => return None,
        };
        let elements = self.range((array, kind), first, count, shift);
        self.routine(routine, &[&elements, &[count, initial]])
    }

    /// Off the heap an access may fault, which the VM survives only in simple instructions.
    fn mismatch(&mut self) -> Option<Outcome> {
        let args = self.args;
        let are_arrays = [0, 2].iter().all(|&it| self.types[it].element(self.e.meta).is_some());
        let Some(shift) = self.e.f.as_integer(args[5]).filter(|_| are_arrays) else { return self.wait() };
        let kind = *[Kind::Byte, Kind::Char, Kind::Int, Kind::Long].get(shift as usize)?;
        let [a, b] = [0, 2].map(|it| [self.non_null(args[it]), args[it + 1]]);
        let (zero, none) = (self.e.int(0), self.e.int(-1));
        self.require(Cond::Ge, args[4], zero);
        let same = self.scan(kind, Cond::Ne, a, &b, args[4]);
        let is_all = self.e.compare(Cond::Eq, same, args[4]);
        Some(Outcome::Value(self.e.select(is_all, none, same)))
    }
}

const CHAR_IN_BYTES: Access = Access::plain(Place::Within(Kind::Byte), Kind::Char);
