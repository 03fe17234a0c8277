//! Primitives as people type them, and as Java prints them. A value is its bits.

use std::fmt::LowerExp;
use std::str::FromStr;

use lanner_metadata::Kind;

use crate::shape::Primitive;

pub fn parse(ty: &Primitive, typed: &str) -> Result<u64, String> {
    let word = typed.trim();
    let (bits, hint) = match ty.kind {
        Kind::Boolean => (word.to_lowercase().parse::<bool>().ok().map(u64::from), "true or false".into()),
        Kind::Char => (character(typed).or(character(word)), "one character, or an escape such as \\u0041".into()),
        Kind::Float => (real::<f32>(word).map(|number| number.to_bits().into()), REAL.into()),
        Kind::Double => (real::<f64>(word).map(f64::to_bits), REAL.into()),
        _ => {
            let most = i64::MAX >> (64 - 8 * ty.size);
            (integer(word, most), format!("a whole number from {} to {most}", !most))
        }
    };
    bits.ok_or_else(|| format!("{typed:?} is not of type {}; give {hint}", ty.java))
}

const REAL: &str = "a number such as 1.5, -2e10, NaN or Infinity";

/// None for null.
pub fn parse_array(ty: &Primitive, typed: &str) -> Result<Option<Vec<u64>>, String> {
    let word = typed.trim();
    let between = |open, close| word.strip_prefix(open)?.strip_suffix(close);
    match between('[', ']').or(between('{', '}')).map(str::trim) {
        _ if word == "null" => Ok(None),
        None => Err(format!("{typed:?} is not of type {}[]; give [1,2,3], [] or null", ty.java)),
        Some("") => Ok(Some(Vec::new())),
        Some(list) => {
            let list = list.replace("','", "\\u002c");
            list.strip_suffix(',')
                .unwrap_or(&list)
                .split(',')
                .map(|word| parse(ty, word))
                .collect::<Result<_, _>>()
                .map(Some)
        }
    }
}

fn character(word: &str) -> Option<u64> {
    let word = word.strip_prefix('\'').and_then(|rest| rest.strip_suffix('\'')).unwrap_or(word);
    match word.encode_utf16().collect::<Vec<_>>()[..] {
        [unit] => Some(unit.into()),
        _ => u16::from_str_radix(word.strip_prefix("\\u")?, 16).ok().map(u64::from),
    }
}

/// As in Java, hexadecimal and binary may give all of the bits.
fn integer(word: &str, most: i64) -> Option<u64> {
    let word = word.replace('_', "").to_lowercase();
    let word = word.strip_suffix('l').filter(|_| most == i64::MAX).unwrap_or(&word);
    let digits = word.strip_prefix(['-', '+']).unwrap_or(word);
    let (digits, radix) = match digits.split_at_checked(2) {
        Some(("0x", rest)) => (rest, 16),
        Some(("0b", rest)) => (rest, 2),
        _ => (digits, 10),
    };
    let size = i128::from(u64::from_str_radix(digits, radix).ok().filter(|_| !digits.starts_with('+'))?);
    let (value, most) = (if word.starts_with('-') { -size } else { size }, i128::from(most));
    (!most..=if radix == 10 { most } else { 2 * most + 1 }).contains(&value).then_some(value as u64)
}

fn real<T: FromStr>(word: &str) -> Option<T> {
    let word = word.replace('_', "");
    word.parse().ok().or_else(|| word.strip_suffix(['f', 'F', 'd', 'D'])?.parse().ok())
}

pub fn show(ty: &Primitive, bits: u64) -> String {
    match ty.kind {
        Kind::Boolean => (bits as u8 != 0).to_string(),
        // Java's encoders also give this for half of a surrogate pair.
        Kind::Char => char::from_u32((bits as u16).into()).unwrap_or('?').into(),
        Kind::Float => show_real(f32::from_bits(bits as u32)),
        Kind::Double => show_real(f64::from_bits(bits)),
        _ => ((bits as i64) << (64 - 8 * ty.size) >> (64 - 8 * ty.size)).to_string(),
    }
}

/// As `Double.toString` specifies: the fewest digits that identify it, but two at least, and of those the closest.
fn show_real<T: LowerExp + FromStr + PartialEq>(value: T) -> String {
    let shortest = format!("{value:e}");
    let Some((mantissa, _)) = shortest.split_once('e') else { return shortest.replace("inf", "Infinity") };
    let decimals = mantissa.split_once('.').map_or(1, |split| split.1.len());
    let closest = Some(format!("{value:.decimals$e}")).filter(|text| text.parse().is_ok_and(|back: T| back == value));
    let text = closest.unwrap_or(shortest);
    let (mantissa, exponent) = text.split_once('e').unwrap_or_default();
    let (sign, digits) = (if text.starts_with('-') { "-" } else { "" }, mantissa.replace(['-', '.'], ""));
    let (digits, point, suffix) = match exponent.parse().unwrap_or(0_isize) {
        power @ 0..7 => (format!("{digits}000000"), power + 1, String::new()),
        power @ -3..0 => ("0".repeat(power.unsigned_abs()) + &digits, 1, String::new()),
        power => (digits, 1, format!("E{power}")),
    };
    let (whole, fraction) = digits.split_at(point as usize);
    format!("{sign}{whole}.{:0<1}{suffix}", fraction.trim_end_matches('0'))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn again(kind: Kind, typed: &str) -> Option<String> {
        let ty = Primitive::of(kind)?;
        parse(ty, typed).ok().map(|bits| show(ty, bits))
    }

    #[test]
    fn reals_print_as_in_java() {
        let all =
            "0.0 -0.0 NaN -Infinity 1.0 100.0 0.001 9.99E-4 9999999.0 1.0E7 2.0E23 4.9E-324 1.7976931348623157E308";
        all.split(' ').for_each(|word| assert_eq!(again(Kind::Double, word).as_deref(), Some(word)));
        "1.4E-45 0.1 3.4028235E38"
            .split(' ')
            .for_each(|word| assert_eq!(again(Kind::Float, word).as_deref(), Some(word)));
    }

    #[test]
    fn literals_are_read_as_java_reads_them() {
        for (kind, typed, value) in [
            (Kind::Int, "0xFFFF_FFFF", Some("-1")),
            (Kind::Int, " +1_000 ", Some("1000")),
            (Kind::Int, "2147483648", None),
            (Kind::Int, "1.0", None),
            (Kind::Int, "-+1", None),
            (Kind::Byte, "-129", None),
            (Kind::Long, "-9223372036854775808L", Some("-9223372036854775808")),
            (Kind::Float, "1.5f", Some("1.5")),
            (Kind::Double, "1,5", None),
            (Kind::Char, "'é'", Some("é")),
            (Kind::Char, "\\u0041", Some("A")),
            (Kind::Char, "65", None),
        ] {
            assert_eq!(again(kind, typed).as_deref(), value, "{typed}");
        }
    }
}
