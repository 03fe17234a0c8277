//! Names a `Method`, whose class may have been unloaded and whose memory may have been reused.

use std::collections::HashMap;

use super::insert_bounded;
use crate::layout::MethodLayout;
use crate::tally::Names;
use lanner_vm_structs::memory::{self, Bytes};

#[derive(Default)]
pub struct Methods(HashMap<usize, Known>);

struct Known {
    name: u32,
    pool_cache: usize,
    fingerprint: Fingerprint,
    /// The count of collections in the last sample for which the fingerprint was checked.
    checked_at: Option<u32>,
}

/// The fields that lead from a method to its name, and what they held. One system call reads them all.
struct Fingerprint {
    fields: [(usize, usize); 9],
    bytes: Vec<u8>,
}

impl Fingerprint {
    fn take(fields: [(usize, usize); 9]) -> Option<Fingerprint> {
        let mut bytes = vec![0; fields.iter().map(|&(_, length)| length).sum()];
        memory::gather(fields, &mut bytes)?;
        Some(Fingerprint { fields, bytes })
    }

    fn still_matches(&self) -> bool {
        Fingerprint::take(self.fields).is_some_and(|now| now.bytes == self.bytes)
    }
}

impl Methods {
    pub fn name(&mut self, fields: &MethodLayout, method: usize, names: &mut Names) -> Option<u32> {
        Some(self.check(fields, method, names)?.name)
    }

    /// Names the method of an interpreted frame, which was sampled after so many `collections`.
    pub fn running(
        &mut self,
        fields: &MethodLayout,
        method: usize,
        pool_cache: usize,
        collections: u32,
        names: &mut Names,
    ) -> Option<u32> {
        // Only a collection that starts after a method ran can unload it, so one check serves until the next.
        if let Some(known) = self.0.get(&method)
            && known.checked_at == Some(collections)
            && known.pool_cache == pool_cache
        {
            return Some(known.name);
        }
        let known = self.check(fields, method, names)?;
        if pool_cache != 0 && known.pool_cache != pool_cache {
            return None;
        }
        known.checked_at = Some(collections);
        Some(known.name)
    }

    fn check(&mut self, fields: &MethodLayout, method: usize, names: &mut Names) -> Option<&mut Known> {
        if !self.0.get(&method).is_some_and(|known| known.fingerprint.still_matches()) {
            self.0.remove(&method);
            insert_bounded(&mut self.0, method, read_method(fields, method, names)?);
        }
        self.0.get_mut(&method)
    }
}

/// An address that has been read from is in user space, so adding an offset to it cannot overflow.
fn read_method(fields: &MethodLayout, method: usize, names: &mut Names) -> Option<Known> {
    let const_method = memory::word_at(method, fields.const_method)?;
    let header = Bytes::read(const_method, fields.const_method_size)?;
    let pool = header.word(fields.pool)?;
    let pool_header = Bytes::read(pool, fields.pool_size)?;
    let pool_entry = |index_field: usize| {
        let index = header.u16(index_field)?;
        if index == 0 || index >= pool_header.size(fields.pool_length)? {
            return None;
        }
        memory::word(pool + fields.pool_size + index * 8)
    };
    let class = pool_header.word(fields.pool_holder)?;
    let class_symbol = memory::word_at(class, fields.class_name)?;
    let (name_symbol, descriptor_symbol) = (pool_entry(fields.name_index)?, pool_entry(fields.descriptor_index)?);

    // The upper half of this field is a random hash, which tells a symbol from an earlier one at its address.
    let hash_of = |symbol: usize| (symbol.wrapping_add(fields.symbol_hash_and_count + 2), 2);
    let fingerprint = Fingerprint::take([
        (method + fields.const_method, 8),
        (const_method + fields.pool, 8),
        (const_method + fields.name_index, 2),
        (const_method + fields.descriptor_index, 2),
        (pool + fields.pool_cache, 8),
        (class + fields.class_name, 8),
        hash_of(class_symbol),
        hash_of(name_symbol),
        hash_of(descriptor_symbol),
    ])?;
    let class_name = read_symbol(fields, class_symbol)?;
    let name = full_name(&class_name, &read_symbol(fields, name_symbol)?, &read_symbol(fields, descriptor_symbol)?)?;
    if !fingerprint.still_matches() {
        return None;
    }
    let pool_cache = pool_header.word(fields.pool_cache)?;
    Some(Known { name: names.number(&name)?, pool_cache, fingerprint, checked_at: None })
}

fn read_symbol(fields: &MethodLayout, symbol: usize) -> Option<String> {
    let header = Bytes::read(symbol, fields.symbol_body)?;
    let (references, length) = (header.u16(fields.symbol_hash_and_count)?, header.u16(fields.symbol_length)?);
    if references == 0 || length == 0 {
        return None;
    }
    let body = Bytes::read(symbol + fields.symbol_body, length)?.0;
    // Modified UTF-8 has no zero byte, and freed memory is full of them.
    if body.contains(&0) {
        return None;
    }
    Some(cesu8::from_java_cesu8(&body).ok()?.into_owned())
}

/// Returns `None` if a part is not of the form that a class file allows.
fn full_name(class: &str, name: &str, descriptor: &str) -> Option<String> {
    let is_descriptor = descriptor.starts_with('(') && descriptor.contains(')');
    if class.contains(['.', ';', '[']) || name.contains(['.', ';', '[', '/']) || !is_descriptor {
        return None;
    }
    let mut class = class.replace('/', ".");
    // The VM ends a hidden class's name with a plus and an address, where `Class.getName` has a slash.
    if let Some((stem, address)) = class.rsplit_once("+0x")
        && address.len() >= 8
        && address.bytes().all(|digit| digit.is_ascii_hexdigit())
    {
        class = format!("{stem}/0x{address}");
    }
    Some(format!("{class}.{name}{descriptor}"))
}

#[cfg(test)]
mod tests {
    use super::full_name;

    #[test]
    fn names_are_those_of_class_get_name() {
        assert_eq!(full_name("java/lang/String", "charAt", "(I)C").unwrap(), "java.lang.String.charAt(I)C");
        let hidden = full_name("a/B$$Lambda+0x00007f0001000400", "run", "()V");
        assert_eq!(hidden.unwrap(), "a.B$$Lambda/0x00007f0001000400.run()V");
        assert_eq!(full_name("a/B+0x1", "m", "(La/B;)V").unwrap(), "a.B+0x1.m(La/B;)V");
        assert_eq!(full_name("a/B", "a/C", "()V"), None);
        assert_eq!(full_name("a/B", "m", "I"), None);
    }
}
