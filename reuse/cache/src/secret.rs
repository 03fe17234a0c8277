//! The files that hold keys, tokens and certificates.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};

const MIN_SECRET: usize = 16;
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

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

/// Returns the bytes without what an editor on Windows adds. A key need not be text.
pub fn read_credential(path: &Path) -> Result<Vec<u8>> {
    let bytes = fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    let content = bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&bytes);
    Ok(content.iter().copied().filter(|&byte| byte != b'\r').collect())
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
    }

    #[test]
    fn the_mark_does_not_count_towards_the_length() {
        assert!(key("\u{feff}fifteen letters").is_err());
    }
}
