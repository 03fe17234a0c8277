//! Comparing, searching, hashing and recoding the arrays behind strings, and arrays at large.
//!
//! A string's characters are in an array of bytes. Their unit is `Byte` for Latin-1, and `Char` for UTF-16.

use lanner_ir::{Access, Binary, Cond, Edge, Op, Place, Routine, Type, Unary, Value};
use lanner_metadata::Kind;
use lanner_metadata::bytecode::element_kind;

use super::operands::{Address, ArrayView};
use super::{Expansion, Outcome};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StringOp {
    Equals {
        elements: Kind,
        accepts_null: bool,
    },
    /// Compares strings that have these units. The left one is no wider than the right.
    CompareTo {
        left: Kind,
        right: Kind,
    },
    CompareUtf16ToLatin1,
    IndexOf(Search),
    /// It is also given both lengths, and where to start.
    IndexOfInRange(Search),
    /// Searches a string that has this unit.
    IndexOfChar(Kind),
    GetChar,
    PutChar,
    /// Copies from a UTF-16 string to an array of chars.
    GetChars,
    /// Copies from an array of chars to the new array of a UTF-16 string.
    ToBytes,
    /// Counts the bytes ahead of the first negative one.
    CountPositives,
    /// Widens Latin-1 to chars, which go into an array of this kind.
    Inflate {
        destination: Kind,
    },
    /// Copies chars from an array of this kind to bytes until one is above `max_char`, and returns how many.
    Narrow {
        source: Kind,
        max_char: i32,
    },
    HashCode,
    /// Finds the first element in which two arrays differ.
    Mismatch,
}

/// The encodings of a pattern, and of the text in which it is looked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Search {
    Latin1,
    Utf16,
    Latin1InUtf16,
}

impl Search {
    fn routine(self) -> Routine {
        match self {
            Search::Latin1 => Routine::FindBytes,
            Search::Utf16 => Routine::FindChars,
            Search::Latin1InUtf16 => Routine::FindBytesInChars,
        }
    }

    fn text(self, array: Value) -> ArrayView {
        ArrayView::of_string(array, if self == Search::Latin1 { Kind::Byte } else { Kind::Char })
    }

    fn pattern(self, array: Value) -> ArrayView {
        ArrayView::of_string(array, if self == Search::Utf16 { Kind::Char } else { Kind::Byte })
    }
}

/// An access to one character of a string.
fn character_access(unit: Kind) -> Access {
    Access::plain(Place::Within(Kind::Byte), unit)
}

impl Expansion<'_, '_, '_> {
    pub(super) fn string(&mut self, op: StringOp) -> Option<Outcome> {
        if !self.may_use_routines() {
            return None;
        }
        Some(Outcome::Value(match op {
            StringOp::Equals { elements, accepts_null } => self.equals(elements, accepts_null),
            StringOp::CompareTo { left, right } => {
                let [string, other] = self.arguments();
                self.compare_to(ArrayView::of_string(string, left), ArrayView::of_string(other, right))?
            }
            StringOp::CompareUtf16ToLatin1 => {
                let [utf16, latin1] = self.arguments();
                let opposite =
                    self.compare_to(ArrayView::of_string(latin1, Kind::Byte), ArrayView::of_string(utf16, Kind::Char))?;
                self.e.unary(Unary::Neg, opposite)
            }
            StringOp::IndexOf(search) => self.index_of(search)?,
            StringOp::IndexOfInRange(search) => self.index_of_in_range(search, self.arguments())?,
            StringOp::IndexOfChar(unit) => self.index_of_char(unit),
            StringOp::GetChar => self.get_char(),
            StringOp::PutChar => return Some(self.put_char()),
            StringOp::GetChars => return Some(self.get_chars()),
            StringOp::ToBytes => self.copy_to_new_string()?,
            StringOp::CountPositives => self.count_positives(),
            StringOp::Inflate { destination } => return self.inflate(destination),
            StringOp::Narrow { source, max_char } => self.narrow(source, max_char)?,
            StringOp::HashCode => return self.hash_code(),
            StringOp::Mismatch => return self.mismatch(),
        }))
    }

    /// Counts the elements ahead of the first for which `stop` holds. `other` is one value, or another address.
    fn scan(&mut self, kind: Kind, stop: Cond, elements: Address, other: &[Value], count: Value) -> Value {
        self.e.emit(Op::Scan(kind, stop), Type::Int, &[&elements, other, &[count]].concat())
    }

    fn equals(&mut self, elements: Kind, accepts_null: bool) -> Value {
        const NULL_PROBABILITY: f32 = 0.01;
        const OTHER_LENGTH_PROBABILITY: f32 = 0.4;
        let [left, right] = self.arguments();
        let done = self.e.f.add_block();
        let result = self.e.f.add_param(done, Type::Int);
        let unequal = self.e.int(0);
        if accepts_null {
            let is_same = self.e.compare(Cond::Eq, left, right);
            let answer = self.e.convert(is_same, Type::Int);
            for array in [left, right] {
                let is_null = self.e.compare_zero(Cond::Eq, array);
                self.e.leave_if(is_null, NULL_PROBABILITY, Edge::to(done, &[answer]));
            }
        }
        let [left_start, right_start] = [left, right].map(|array| self.first_element(array, elements));
        let [length, right_length] = [left, right].map(|array| self.e.length(array));
        let lengths_differ = self.e.compare(Cond::Ne, length, right_length);
        self.e.leave_if(lengths_differ, OTHER_LENGTH_PROBABILITY, Edge::to(done, &[unequal]));
        let matching = self.scan(elements, Cond::Ne, left_start, &right_start, length);
        let all_match = self.e.compare(Cond::Eq, matching, length);
        let answer = self.e.convert(all_match, Type::Int);
        self.e.jump(done, &[answer]);
        self.e.block = done;
        result
    }

    /// The difference of the first characters that differ, or else of the lengths.
    fn compare_to(&mut self, left: ArrayView, right: ArrayView) -> Option<Value> {
        const PREFIX_PROBABILITY: f32 = 0.2;
        let done = self.e.f.add_block();
        let result = self.e.f.add_param(done, Type::Int);
        let [left_start, right_start] = [left, right].map(|string| self.first_element(string.array, Kind::Byte));
        let [left_length, right_length] = [left, right].map(|string| self.length_in_units(string));
        let shorter = self.e.binary(Binary::Min, left_length, right_length);
        let matching = if left.unit == right.unit {
            self.scan(left.unit, Cond::Ne, left_start, &right_start, shorter)
        } else {
            self.call_routine(Routine::MatchWide, &[&left_start, &right_start, &[shorter]])?.value()?
        };
        let is_prefix = self.e.compare(Cond::Eq, matching, shorter);
        let length_difference = self.e.binary(Binary::Sub, left_length, right_length);
        self.e.leave_if(is_prefix, PREFIX_PROBABILITY, Edge::to(done, &[length_difference]));
        let [left_char, right_char] = [left, right].map(|string| self.unsigned_character(string, matching));
        let difference = self.e.binary(Binary::Sub, left_char, right_char);
        self.e.jump(done, &[difference]);
        self.e.block = done;
        Some(result)
    }

    fn unsigned_character(&mut self, string: ArrayView, index: Value) -> Value {
        let address = self.address(string, index);
        let character = self.e.emit(Op::Load(character_access(string.unit)), Type::Int, &address);
        let bits = 8 << string.unit.shift();
        let mask = self.e.int((1 << bits) - 1);
        self.e.binary(Binary::And, character, mask)
    }

    fn index_of(&mut self, search: Search) -> Option<Value> {
        let [text, pattern] = self.arguments();
        let zero = self.e.int(0);
        self.require_non_null(text);
        self.require_non_null(pattern);
        let text_length = self.length_in_units(search.text(text));
        let pattern_length = self.length_in_units(search.pattern(pattern));
        self.index_of_in_range(search, [text, text_length, pattern, pattern_length, zero])
    }

    fn index_of_in_range(&mut self, search: Search, operands: [Value; 5]) -> Option<Value> {
        let [text, text_length, pattern, pattern_length, from] = operands;
        let zero = self.e.int(0);
        let has_pattern = self.e.compare_zero(Cond::Gt, pattern_length);
        self.slow_unless(has_pattern);
        let count = self.e.binary(Binary::Sub, text_length, from);
        let text = self.checked_range(search.text(text), from, count);
        let pattern = self.checked_range(search.pattern(pattern), zero, pattern_length);
        let found = self.call_routine(search.routine(), &[&text, &[count], &pattern, &[pattern_length]])?.value()?;
        let is_missing = self.e.compare_zero(Cond::Lt, found);
        let index = self.e.binary(Binary::Add, from, found);
        Some(self.e.select(is_missing, found, index))
    }

    fn index_of_char(&mut self, unit: Kind) -> Value {
        let [string, wanted, from, to] = self.arguments();
        let to = self.e.binary(Binary::Max, from, to);
        let not_found = self.e.int(-1);
        let count = self.e.binary(Binary::Sub, to, from);
        if unit == Kind::Char {
            let as_char = self.e.unary(Unary::ToChar, wanted);
            self.require(Cond::Eq, as_char, wanted);
        }
        let characters = self.checked_range(ArrayView::of_string(string, unit), from, count);
        let skipped = self.scan(unit, Cond::Eq, characters, &[wanted], count);
        let is_missing = self.e.compare(Cond::Eq, skipped, count);
        let index = self.e.binary(Binary::Add, from, skipped);
        self.e.select(is_missing, not_found, index)
    }

    /// The JDK has checked the index.
    fn char_address(&mut self, string: Value, index: Value) -> Address {
        self.require_non_null(string);
        self.address(ArrayView::of_string(string, Kind::Char), index)
    }

    fn get_char(&mut self) -> Value {
        let [string, index] = self.arguments();
        let address = self.char_address(string, index);
        self.e.emit(Op::Load(character_access(Kind::Char)), Type::Int, &address)
    }

    fn put_char(&mut self) -> Outcome {
        let [string, index, character] = self.arguments();
        let [array, offset] = self.char_address(string, index);
        let character = self.e.unary(Unary::ToChar, character);
        self.e.emit(Op::Store(character_access(Kind::Char)), Type::Void, &[array, offset, character]);
        Outcome::Void
    }

    fn get_chars(&mut self) -> Outcome {
        let [string, from, to, destination, destination_index] = self.arguments();
        let count = self.e.binary(Binary::Sub, to, from);
        self.require(Cond::Le, from, to);
        self.checked_range(ArrayView::of_string(string, Kind::Char), from, count);
        self.checked_range(ArrayView::of(destination, Kind::Char), destination_index, count);
        self.copy_elements(Kind::Char, [string, from, destination, destination_index, count]);
        Outcome::Void
    }

    fn copy_to_new_string(&mut self) -> Option<Value> {
        /// The JDK refuses lengths a little below twice this.
        const MAX_CHARS: i32 = 1 << 29;
        let [chars, first, count] = self.arguments();
        let class = self.e.meta.method(self.method).result_class?;
        self.checked_range(ArrayView::of(chars, Kind::Char), first, count);
        let [zero, one, max_chars] = [0, 1, MAX_CHARS].map(|number| self.e.int(number));
        self.require(Cond::Le, count, max_chars);
        let length = self.e.binary(Binary::Shl, count, one);
        let bytes = self.e.emit(Op::NewArray(class), Type::Ref, &[length, self.state]);
        self.copy_elements(Kind::Char, [chars, first, bytes, zero, count]);
        Some(bytes)
    }

    fn count_positives(&mut self) -> Value {
        let [array, from, count] = self.arguments();
        let bytes = self.checked_range(ArrayView::of(array, Kind::Byte), from, count);
        let zero = self.e.int(0);
        self.scan(Kind::Byte, Cond::Lt, bytes, &[zero], count)
    }

    fn inflate(&mut self, destination_elements: Kind) -> Option<Outcome> {
        let [source, source_index, destination, destination_index, count] = self.arguments();
        let destination = ArrayView { array: destination, elements: destination_elements, unit: Kind::Char };
        let bytes = self.checked_range(ArrayView::of(source, Kind::Byte), source_index, count);
        let chars = self.checked_range(destination, destination_index, count);
        self.require_distinct_arrays();
        self.call_routine(Routine::Widen, &[&bytes, &chars, &[count]])
    }

    fn narrow(&mut self, source_elements: Kind, max_char: i32) -> Option<Value> {
        let [source, source_index, destination, destination_index, count] = self.arguments();
        let source = ArrayView { array: source, elements: source_elements, unit: Kind::Char };
        let max_char = self.e.int(max_char);
        let chars = self.checked_range(source, source_index, count);
        let bytes = self.checked_range(ArrayView::of(destination, Kind::Byte), destination_index, count);
        self.require_distinct_arrays();
        // A new array is better filled in a second pass, whose length tells what has to be zeroed.
        if !matches!(self.e.f[destination].op, Op::NewArray(_)) {
            return self.call_routine(Routine::NarrowWhile, &[&chars, &bytes, &[count, max_char]])?.value();
        }
        let fitting = self.scan(Kind::Char, Cond::Above, chars, &[max_char], count);
        self.call_routine(Routine::Narrow, &[&chars, &bytes, &[fitting]])?;
        Some(fitting)
    }

    /// The routines that recode must not write to the array that they read.
    fn require_distinct_arrays(&mut self) {
        let [source, _, destination, _, _] = self.arguments();
        let [source_type, _, destination_type] = self.argument_types();
        let are_known_distinct = match (source_type.element(self.e.meta), destination_type.element(self.e.meta)) {
            (Some(source_kind), Some(destination_kind)) => source_kind != destination_kind,
            _ => false,
        };
        if !are_known_distinct {
            self.require(Cond::Ne, source, destination);
        }
    }

    fn hash_code(&mut self) -> Option<Outcome> {
        let [array, from, count, initial_hash, unit_code] = self.arguments();
        let [array_type] = self.argument_types();
        let Some(elements) = array_type.element(self.e.meta) else { return self.wait() };
        let Some(unit_code) = self.e.f.as_integer(unit_code) else { return self.wait() };
        let unit = element_kind(unit_code)?;
        let routine = match (unit, elements) {
            // Here the code for booleans stands for unsigned bytes.
            (Kind::Boolean, Kind::Byte) => Routine::HashUnsignedBytes,
            (Kind::Byte, Kind::Byte) => Routine::HashBytes,
            (Kind::Char, Kind::Byte | Kind::Char) => Routine::HashChars,
            (Kind::Short, Kind::Short) => Routine::HashShorts,
            (Kind::Int, Kind::Int) => Routine::HashInts,
            _ => return None,
        };
        let start = self.checked_range(ArrayView { array, elements, unit }, from, count);
        self.call_routine(routine, &[&start, &[count, initial_hash]])
    }

    /// It takes only arrays. Off the heap an access may fault, which the VM survives only in simple instructions.
    fn mismatch(&mut self) -> Option<Outcome> {
        let [left, left_offset, right, right_offset, count, log2_element_bytes] = self.arguments();
        let [left_type, _, right_type] = self.argument_types();
        if left_type.element(self.e.meta).is_none() || right_type.element(self.e.meta).is_none() {
            return self.wait();
        }
        let Some(log2_element_bytes) = self.e.f.as_integer(log2_element_bytes) else { return self.wait() };
        let kind = *[Kind::Byte, Kind::Char, Kind::Int, Kind::Long].get(log2_element_bytes as usize)?;
        self.require_non_null(left);
        self.require_non_null(right);
        let zero = self.e.int(0);
        let not_found = self.e.int(-1);
        self.require(Cond::Ge, count, zero);
        let matching = self.scan(kind, Cond::Ne, [left, left_offset], &[right, right_offset], count);
        let all_match = self.e.compare(Cond::Eq, matching, count);
        Some(Outcome::Value(self.e.select(all_match, not_found, matching)))
    }
}
