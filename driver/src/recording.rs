//! One compilation on disk, as gzipped JSON: all that is needed to repeat it with no JVM.

mod check;

use std::fs::{DirBuilder, File};
use std::io::{ErrorKind, Read, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use lanner_hotspot::Unit;
use lanner_ir::Function;
use lanner_metadata::{Assumption, Metadata, Recorded, Symbols, Transcript};
use lanner_optimizer::notes::Notes;
use serde::{Deserialize, Serialize};

use crate::{Decline, Settings, Step, Target, pipeline};

/// A field added with a default needs no new version. Any other change needs one, with a migration and a fixture.
const VERSION: u64 = 1;
/// This bounds the file, and the JSON in it.
const MAX_MEGABYTES: u64 = 64;
const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Recording {
    version: u64,
    pub target: Target,
    pub settings: Settings,
    pub transcript: Transcript,
    /// None if the compiler's process ended first, and in early recordings.
    #[serde(default)]
    pub ending: Option<Ending>,
}

/// What became of the recorded compilation. Replaying does not depend on it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Ending {
    /// Lanner's version and commit.
    pub build: String,
    /// The JVM's process.
    pub pid: u32,
    /// HotSpot's number for the compilation.
    pub id: u32,
    /// Why no code was installed.
    pub decline: Option<String>,
    /// The digest of the code that was offered to the VM.
    pub code_digest: Option<String>,
    pub code_bytes: usize,
    pub compile_cpu_ms: f64,
    pub deoptimized: bool,
    /// Above C2: whether the code was kept, and why.
    pub takeover: Option<String>,
}

impl Recording {
    pub fn new(target: Target, settings: Settings, transcript: Transcript) -> Recording {
        Recording { version: VERSION, target, settings, transcript, ending: None }
    }

    /// It holds the application's bytecode and constants, so only its owner may read it.
    pub fn save(&self, folder: &Path, prefix: &str) -> Result<PathBuf> {
        DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
        let name = self.name();
        let plain =
            name.chars().take_while(|&c| c != '(').map(|c| if c.is_ascii_alphanumeric() || c == '.' { c } else { '_' });
        let path = folder.join(format!("{prefix}-{}.lanner", plain.take(180).collect::<String>()));
        self.replace(&path).map(|()| path)
    }

    /// A reader never sees half a file.
    fn replace(&self, path: &Path) -> Result<()> {
        let temporary = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(Path::new(".")))?;
        let mut file = GzEncoder::new(temporary, Compression::fast());
        file.write_all(&serde_json::to_vec(self)?)?;
        file.finish()?.persist(path)?;
        Ok(())
    }

    pub fn amend(path: &Path, change: impl FnOnce(&mut Ending)) -> Result<()> {
        let mut recording = Recording::load(path)?;
        if let Some(ending) = &mut recording.ending {
            change(ending);
        }
        recording.replace(path)
    }

    /// Returns `pkg.Class.method(descriptor)`.
    pub fn name(&self) -> String {
        self.transcript.symbols.method_name(self.transcript.request.method)
    }

    pub fn load(path: &Path) -> Result<Recording> {
        let read = || Recording::from_bytes(&read_bounded(File::open(path)?)?);
        read().with_context(|| format!("cannot read the recording {}", path.display()))
    }

    /// Takes a file's bytes, gzipped or not. In the result, every class, method and object that is named exists.
    pub fn from_bytes(bytes: &[u8]) -> Result<Recording> {
        #[derive(Deserialize)]
        struct Header {
            version: Option<u64>,
        }
        let unzipped;
        let mut json = bytes;
        if bytes.starts_with(&GZIP_MAGIC) {
            unzipped = read_bounded(GzDecoder::new(bytes))?;
            json = &unzipped;
        }
        ensure!(!json.is_empty(), "it is empty");
        ensure!(json.trim_ascii_start().starts_with(b"{"), "it is not a recording, which is gzipped JSON");
        let describe = |error: serde_json::Error| {
            if error.is_eof() { anyhow!("it is truncated") } else { anyhow!("it is malformed: {error}") }
        };
        match serde_json::from_slice::<Header>(json).map_err(describe)?.version {
            Some(VERSION) => {}
            Some(version) => bail!("its format is version {version}, and this Lanner reads version {VERSION}"),
            None => bail!("it has no format version"),
        }
        let recording: Recording = serde_json::from_slice(json).map_err(describe)?;
        recording.check().map(|()| recording)
    }

    /// Checks that every class, method and object that is named exists.
    pub fn check(&self) -> Result<()> {
        check::check(self)
    }

    /// Runs the front end and the optimizer again.
    pub fn optimize(&self, observe: impl FnMut(Step, &Function, &Symbols)) -> Result<Unit, Decline> {
        self.optimize_noting(None, observe).map(|(unit, _)| unit)
    }

    pub(crate) fn optimize_noting(
        &self,
        notes: Option<&mut Notes>,
        observe: impl FnMut(Step, &Function, &Symbols),
    ) -> Result<(Unit, Vec<Assumption>), Decline> {
        let mut vm = Recorded::new(&self.transcript);
        let mut meta = Metadata::new(&mut vm, self.transcript.request.clone(), self.transcript.symbols.clone());
        let unit = Decline::on_panic(|| pipeline::optimize(&mut meta, &self.target, &self.settings, notes, observe))?;
        Ok((unit, meta.assumptions()))
    }
}

fn read_bounded(from: impl Read) -> Result<Vec<u8>> {
    let limit = MAX_MEGABYTES << 20;
    let mut bytes = Vec::new();
    match from.take(limit + 1).read_to_end(&mut bytes) {
        Ok(length) if length as u64 > limit => bail!("it holds more than the limit of {MAX_MEGABYTES} MB"),
        Ok(_) => Ok(bytes),
        Err(error) if error.kind() == ErrorKind::UnexpectedEof => bail!("it is truncated"),
        Err(error) => Err(error.into()),
    }
}
