//! The JDK's module image, `lib/modules`: a header, a table of locations, their strings, and then the files.

use std::fs::File;
use std::io::{self, Read};
use std::os::unix::fs::FileExt;
use std::path::Path;

use hashbrown::HashMap;

use crate::MAX_CLASS_BYTES;
use crate::path::read_bounded;

const MAGIC: u32 = 0xcafe_dada;
const HEADER: u64 = 28;
const MAX_INDEX: u64 = 64 << 20;
/// Before the data of a compressed file.
const PACKED_HEADER: usize = 29;

/// A location's attributes.
const PARENT: usize = 2;
const BASE: usize = 3;
const EXTENSION: usize = 4;
const OFFSET: usize = 5;
const PACKED_SIZE: usize = 6;
const SIZE: usize = 7;

pub struct Image {
    file: File,
    start: u64,
    pub classes: HashMap<String, [u64; 8]>,
}

fn damaged() -> io::Error {
    io::Error::other("it is truncated, or not a module image")
}

fn read_at(file: &File, offset: u64, size: u64, limit: u64) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; if size <= limit { size as usize } else { return Err(damaged()) }];
    file.read_exact_at(&mut bytes, offset).map(|()| bytes).map_err(|_| damaged())
}

fn words(bytes: &[u8]) -> Vec<u64> {
    bytes.as_chunks().0.iter().map(|&word| u32::from_ne_bytes(word).into()).collect()
}

impl Image {
    pub fn open(path: &Path) -> io::Result<Image> {
        let file = File::open(path)?;
        let [magic, _, _, _, count, locations, strings] = words(&read_at(&file, 0, HEADER, HEADER)?)[..] else {
            return Err(damaged());
        };
        let size = if magic == MAGIC.into() { 8 * count + locations + strings } else { return Err(damaged()) };
        let index = read_at(&file, HEADER, size, MAX_INDEX)?;
        let (offsets, rest) = index[4 * count as usize..].split_at(4 * count as usize);
        let (locations, strings) = rest.split_at(locations as usize);
        let text = |at: u64| str::from_utf8(strings.get(at as usize..)?.split(|&byte| byte == 0).next()?).ok();
        let class = |offset: u64| {
            let location = attributes(locations.get(offset as usize..)?)?;
            (text(location[EXTENSION])? == "class")
                .then_some((format!("{}/{}", text(location[PARENT])?, text(location[BASE])?), location))
        };
        Ok(Image { classes: words(offsets).into_iter().filter_map(class).collect(), file, start: HEADER + size })
    }

    pub fn read(&self, name: &str) -> Option<io::Result<Vec<u8>>> {
        let location = self.classes.get(name)?;
        let read = |size| read_at(&self.file, self.start.saturating_add(location[OFFSET]), size, MAX_CLASS_BYTES);
        if location[PACKED_SIZE] == 0 {
            return Some(read(location[SIZE]));
        }
        Some(read(location[PACKED_SIZE]).and_then(|packed| {
            read_bounded(flate2::read::ZlibDecoder::new(packed.get(PACKED_HEADER..).unwrap_or_default()).by_ref())
                .map_err(|_| io::Error::other("it is compressed, and not by jlink's zip"))
        }))
    }
}

/// Each is a byte with its kind and length, and then its value.
fn attributes(mut bytes: &[u8]) -> Option<[u64; 8]> {
    let mut all = [0; 8];
    loop {
        let head = usize::from(*bytes.split_off_first()?);
        if head >> 3 == 0 {
            return Some(all);
        }
        *all.get_mut(head >> 3)? =
            bytes.split_off(..=head & 7)?.iter().fold(0, |sum, &byte| sum << 8 | u64::from(byte));
    }
}
