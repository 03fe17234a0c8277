//! A JVM's options, and what they set.

/// In the order in which the JVM applies them, so the last one wins.
#[derive(Debug)]
pub struct JvmOptions(pub Vec<String>);

impl JvmOptions {
    /// Whether the user wants a JVMCI compiler other than Lanner.
    pub fn chooses_another_compiler(&self) -> bool {
        let is_named = self.property("jvmci.Compiler").is_some_and(|name| name != crate::COMPILER_NAME);
        is_named || ["UseGraalJIT", "UseJVMCINativeLibrary"].iter().any(|flag| self.switch(flag) == Some(true))
    }

    /// The rest of each option that starts with `prefix`.
    pub fn after(&self, prefix: &str) -> impl Iterator<Item = &str> {
        self.0.iter().filter_map(move |option| option.strip_prefix(prefix))
    }

    pub fn last_of(&self, choices: &[&str]) -> Option<&str> {
        self.0.iter().map(String::as_str).rfind(|option| choices.contains(option))
    }

    /// `-XX:+name` or `-XX:-name`.
    pub fn switch(&self, name: &str) -> Option<bool> {
        let on = format!("-XX:+{name}");
        self.last_of(&[&on, &format!("-XX:-{name}")]).map(|option| option == on)
    }

    /// `-XX:name=value`.
    pub fn value(&self, name: &str) -> Option<&str> {
        self.after("-XX:").filter_map(|flag| flag.strip_prefix(name)?.strip_prefix('=')).last()
    }

    pub fn is_set(&self, name: &str) -> bool {
        self.value(name).is_some_and(|value| !value.is_empty())
    }

    /// `-XX:name=integer`, which may be hexadecimal and end in a unit.
    pub fn number(&self, name: &str) -> Option<i64> {
        let text = self.value(name)?.to_ascii_lowercase();
        let units = [('k', 10), ('m', 20), ('g', 30), ('t', 40)];
        let scaled = units.into_iter().find_map(|(unit, shift)| Some((text.strip_suffix(unit)?, shift)));
        let (digits, shift) = scaled.unwrap_or((&text, 0));
        let (digits, radix) = digits.strip_prefix("0x").map_or((digits, 10), |digits| (digits, 16));
        i64::from_str_radix(digits, radix).ok()?.checked_mul(1 << shift)
    }

    /// `-Dname=value`.
    pub fn property(&self, name: &str) -> Option<&str> {
        let properties = self.after("-D").map(|property| property.split_once('=').unwrap_or((property, "")));
        properties.filter(|&(key, _)| key == name).last().map(|(_, value)| value)
    }
}

#[cfg(test)]
pub mod tests {
    use super::*;

    pub fn parse(options: &[&str]) -> JvmOptions {
        JvmOptions(options.iter().map(|&option| option.into()).collect())
    }

    #[test]
    fn numbers_are_read_as_the_jvm_reads_them() {
        let number = |text| parse(&[&format!("-XX:N={text}")]).number("N");
        assert_eq!(["02", "-1", "0X1f", "2K", "0x1m"].map(number), [2, -1, 31, 2048, 1 << 20].map(Some));
        assert_eq!(["", "k", "two", "9999999999t"].map(number), [None; 4]);
    }
}
