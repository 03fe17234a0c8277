//! Finds the figure of `--figure` in a program's output.

use std::fmt;
use std::str::FromStr;
use std::sync::LazyLock;

use anyhow::{Context, Result, ensure};
use regex_lite::Regex;

/// Wider than what parses, so that `1,5` is an error and not 1.
static NUMBER: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"-?\.?\d+([.,]\d+)*([eE][-+]?\d+)?").expect("valid"));
static THOUSANDS: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"^[1-9]\d{0,2}(,\d{3})+(\.\d+)?$").expect("valid"));

#[derive(Clone, Debug)]
pub struct Figure(Regex);

impl FromStr for Figure {
    type Err = String;

    fn from_str(pattern: &str) -> Result<Self, String> {
        let regex = Regex::new(pattern).map_err(|error| error.to_string())?;
        match regex.captures_len() {
            _ if pattern.is_empty() => Err("it is empty".into()),
            1 | 2 => Ok(Figure(regex)),
            _ => Err("only the number may be in a group; write other groups as (?:...)".into()),
        }
    }
}

impl fmt::Display for Figure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl Figure {
    /// From the last match in the first stream that has one.
    pub fn read(&self, streams: &[String]) -> Result<f64> {
        let mut lines = streams.iter().flat_map(|stream| stream.lines().rev());
        let found = lines.find_map(|line| Some((line, self.0.captures_iter(line).last()?)));
        let (line, found) = found.with_context(|| format!("no line of its output matches --figure '{self}'"))?;
        let number = match found.iter().nth(1) {
            Some(group) => group.map(|number| number.as_str().trim()),
            None => found.get(0).and_then(|label| NUMBER.find(&line[label.end()..])).map(|number| number.as_str()),
        };
        let number = number.with_context(|| {
            format!("no number follows '{self}' in '{line}'; a group says where it is, as in '([0-9.]+) ms'")
        })?;
        let digits = if THOUSANDS.is_match(number) { number.replace(',', "") } else { number.into() };
        let value: f64 = digits.parse().ok().with_context(|| format!("'{number}' in '{line}' is not a number"))?;
        ensure!(value > 0.0 && value.is_finite(), "its figure is {number}, and a ratio needs one above 0");
        Ok(value)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(pattern: &str, stdout: &str) -> Result<f64, String> {
        pattern.parse::<Figure>()?.read(&[stdout.into(), "log 7\ntook 8".into()]).map_err(|error| error.to_string())
    }

    #[test]
    fn reads_numbers_as_programs_print_them() {
        for (pattern, stdout, value) in [
            ("took", "took 9 ms\r\ntook: 12.5ms.\r\ndone\r\n", 12.5),
            ("p99", "p50=3, p99=4, max=5", 4.0),
            ("^rate", "rate 1,234,567.5/s\nerror rate 3", 1234567.5),
            ("score", "score 1.5E-3", 0.0015),
            ("score", "score .5", 0.5),
            (r"(\S+) ops", "run 3: 2,000 ops in 4 s", 2000.0),
            ("log", "only on stderr", 7.0),
        ] {
            assert_eq!(read(pattern, stdout), Ok(value), "{pattern}");
        }
    }

    #[test]
    fn refuses_to_guess() {
        for (pattern, stdout, cause) in [
            ("time", "", "no line of its output matches"),
            ("ms", "12 ms", "a group says where"),
            ("x", "x 1,5", "'1,5' in 'x 1,5' is not a number"),
            ("x", "x 0,125", "is not a number"),
            ("x", "x 0", "above 0"),
            ("x", "x -3", "above 0"),
            ("x (.*)", "x NaN", "above 0"),
            ("(a|b) (.*)", "a 1", "only the number"),
            ("", "1", "empty"),
        ] {
            let error = read(pattern, stdout).unwrap_err();
            assert!(error.contains(cause), "{error}");
        }
    }
}
