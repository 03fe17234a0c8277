//! The files that hold keys, tokens and certificates.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use encoding_rs::UTF_8;

const MIN_SECRET: usize = 16;

/// A secret from a file, as its digest.
#[derive(Clone, Copy)]
pub struct Key(pub blake3::Hash);

impl Key {
    /// White space around it does not count.
    pub fn read(path: &Path) -> Result<Key> {
        let secret = read_credential(path)?;
        let secret = secret.trim_ascii();
        ensure!(secret.len() >= MIN_SECRET, "{} must hold a secret of at least {MIN_SECRET} bytes", path.display());
        Ok(Key(blake3::hash(secret)))
    }
}

/// Returns text as UTF-8 with no byte order mark and no CRLF, however it was saved. Other bytes stay as they are.
pub fn read_credential(path: &Path) -> Result<Vec<u8>> {
    let bytes = fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    let (text, encoding, is_malformed) = UTF_8.decode(&bytes);
    // A key of random bytes may start like UTF-16, and then often decodes, but not to ASCII.
    if is_malformed || (encoding != UTF_8 && !text.is_ascii()) {
        return Ok(bytes);
    }
    Ok(text.replace("\r\n", "\n").into_bytes())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn key(bytes: impl AsRef<[u8]>) -> Result<blake3::Hash> {
        let file = tempfile::NamedTempFile::new()?;
        fs::write(&file, bytes)?;
        Ok(Key::read(file.path())?.0)
    }

    #[test]
    fn a_secret_is_the_same_however_it_was_saved() {
        let expected = blake3::hash(b"the first line\nand the second");
        let windows = "\u{feff}the first line\r\nand the second\r\n";
        assert_eq!(key("the first line\nand the second\n").unwrap(), expected);
        assert_eq!(key(windows).unwrap(), expected);
        assert_eq!(key(windows.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>()).unwrap(), expected);
    }

    #[test]
    fn random_bytes_are_not_read_as_text() {
        for bytes in [&b"\xef\xbb\xbf\x80\r\n0123456789abcdef"[..], b"\xff\xfe0123456789abcdef"] {
            assert_eq!(key(bytes).unwrap(), blake3::hash(bytes));
        }
    }

    #[test]
    fn the_mark_does_not_count_towards_the_length() {
        assert!(key("\u{feff}fifteen letters").is_err());
    }
}
