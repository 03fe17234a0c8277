//! Where classes come from: the JDK first, and then the class path's folders and jars in order.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, BufReader, Read};
use std::path::{Path, PathBuf};

use zip::ZipArchive;

use crate::image::Image;
use crate::{ClassFile, MAX_CLASS_BYTES, Result, read_class, unreadable};

/// The release whose classes a multi-release jar gives.
const RELEASE: u32 = 25;
const MAX_ENTRIES: usize = 1_000_000;
/// For the search for similar names.
const MAX_FOLDER_DEPTH: usize = 32;
const MAX_FILES_LISTED: usize = 100_000;

enum Store {
    Folder,
    /// With the folders to look in, best first.
    Archive(ZipArchive<BufReader<File>>, Vec<String>),
    Image(Image),
}

pub struct ClassPath {
    stores: Vec<(PathBuf, Store)>,
    /// So many of the first stores are the JDK's.
    jdk_stores: usize,
}

/// Stops at the limit, whatever size an archive claims.
pub fn read_bounded(source: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    source.take(MAX_CLASS_BYTES + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > MAX_CLASS_BYTES {
        return Err(io::Error::other(format!("it is over the limit of {} MB for one file", MAX_CLASS_BYTES >> 20)));
    }
    Ok(bytes)
}

impl ClassPath {
    /// `path` is as `java` takes it: folders, jars and `FOLDER/*`, with colons between them.
    pub fn open(jdk: &Path, path: &OsStr) -> Result<ClassPath> {
        let (image, mut class_path) = (jdk.join("lib/modules"), ClassPath { stores: Vec::new(), jdk_stores: 0 });
        if image.exists() || !jdk.join("jmods").exists() {
            let store = Image::open(&image).map_err(|error| unreadable(image.display(), error))?;
            class_path.stores.push((image, Store::Image(store)));
        } else {
            files_in(&jdk.join("jmods"), "jmod")?.into_iter().try_for_each(|file| class_path.add(file))?;
        }
        class_path.jdk_stores = class_path.stores.len();
        for entry in std::env::split_paths(path) {
            let here =
                |folder: &Path| if folder.as_os_str().is_empty() { PathBuf::from(".") } else { folder.to_owned() };
            match entry.parent().filter(|_| entry.ends_with("*")) {
                Some(folder) => {
                    files_in(&here(folder), "jar")?.into_iter().try_for_each(|file| class_path.add(file))?
                }
                None => class_path.add(here(&entry))?,
            }
        }
        Ok(class_path)
    }

    fn add(&mut self, path: PathBuf) -> Result<()> {
        let fail = |why: String| unreadable(path.display(), why);
        let kind = fs::metadata(&path).map_err(|error| fail(error.to_string()))?;
        if kind.is_dir() {
            self.stores.push((path, Store::Folder));
            return Ok(());
        } else if !kind.is_file()
            || path.extension().is_some_and(|extension| extension == "class" || extension == "java")
        {
            return Err(fail("a class path holds folders of class files, and jars".into()));
        }
        let file = BufReader::new(File::open(&path).map_err(|error| fail(error.to_string()))?);
        let mut zip =
            ZipArchive::new(file).map_err(|error| fail(format!("it is truncated, or not a jar ({error})")))?;
        if zip.len() > MAX_ENTRIES {
            return Err(fail(format!("it is over the limit of {MAX_ENTRIES} entries")));
        }
        let manifest = entry(&mut zip, "META-INF/MANIFEST.MF").transpose();
        let manifest = manifest.map_err(|error| fail(format!("its manifest: {error}")))?.unwrap_or_default();
        let mut folders = Vec::new();
        if is_multi_release(&String::from_utf8_lossy(&manifest)) {
            folders.extend((9..=RELEASE).rev().map(|release| format!("META-INF/versions/{release}/")));
        }
        folders
            .push(if path.extension().is_some_and(|extension| extension == "jmod") { "classes/" } else { "" }.into());
        self.stores.push((path, Store::Archive(zip, folders)));
        Ok(())
    }

    /// The class with this internal name, and whether it is the JDK's.
    pub fn load(&mut self, name: &str) -> Result<Option<(ClassFile, bool)>> {
        let file = format!("{name}.class");
        for (index, (path, store)) in self.stores.iter_mut().enumerate() {
            let inside = |entry: &str| format!("{entry} in {}", path.display());
            let found = match store {
                Store::Folder => Some(path.join(&file))
                    .filter(|found| found.is_file())
                    .map(|found| (found.display().to_string(), File::open(found).and_then(read_bounded))),
                Store::Archive(zip, folders) => (folders.iter().map(|folder| format!("{folder}{file}")))
                    .find_map(|member| entry(zip, &member).map(|bytes| (inside(&member), bytes))),
                Store::Image(image) => image.read(name).map(|bytes| (inside(&file), bytes)),
            };
            let Some((place, bytes)) = found else { continue };
            let bytes = bytes.map_err(|error| unreadable(&place, error))?;
            let class = read_class(&bytes).map_err(|error| unreadable(&place, error))?;
            if class.name != name {
                let why = "so name it that way, with the folder above its package on the class path";
                return Err(unreadable(place, format!("it holds the class {}, {why}", class.name.replace('/', "."))));
            }
            return Ok(Some((class, index < self.jdk_stores)));
        }
        Ok(None)
    }

    /// Internal names, each with whether it is the JDK's.
    pub fn names(&self) -> Vec<(String, bool)> {
        let mut all = Vec::new();
        for (index, (path, store)) in self.stores.iter().enumerate() {
            let class = |file: &str| file.strip_suffix(".class").map(String::from);
            let names: Vec<_> = match store {
                Store::Folder => {
                    walk(path).iter().filter_map(|file| class(file.strip_prefix(path).ok()?.to_str()?)).collect()
                }
                Store::Archive(zip, folders) => (zip.file_names())
                    .filter_map(|file| class(folders.iter().find_map(|folder| file.strip_prefix(folder.as_str()))?))
                    .collect(),
                Store::Image(image) => image.classes.keys().cloned().collect(),
            };
            all.extend(names.into_iter().map(|name| (name, index < self.jdk_stores)));
        }
        all
    }
}

fn entry(zip: &mut ZipArchive<BufReader<File>>, name: &str) -> Option<io::Result<Vec<u8>>> {
    let index = zip.index_for_name(name)?;
    Some(zip.by_index(index).map_err(io::Error::other).and_then(read_bounded))
}

/// Only the main section counts, which ends at an empty line.
fn is_multi_release(manifest: &str) -> bool {
    manifest
        .lines()
        .take_while(|line| !line.is_empty())
        .any(|line| line.trim_end().eq_ignore_ascii_case("Multi-Release: true"))
}

fn files_in(folder: &Path, extension: &str) -> Result<Vec<PathBuf>> {
    let entries = fs::read_dir(folder).map_err(|error| unreadable(folder.display(), error))?;
    let mut files: Vec<_> = entries.flatten().map(|entry| entry.path()).collect();
    files.retain(|file| file.extension().is_some_and(|found| found.eq_ignore_ascii_case(extension)));
    files.sort();
    Ok(files)
}

fn walk(root: &Path) -> Vec<PathBuf> {
    let (mut found, mut folders) = (Vec::new(), vec![(root.to_owned(), 0)]);
    while let Some((folder, depth)) = folders.pop().filter(|_| found.len() < MAX_FILES_LISTED) {
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            if depth < MAX_FOLDER_DEPTH && entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                folders.push((entry.path(), depth + 1));
            }
            found.push(entry.path());
        }
    }
    found
}
