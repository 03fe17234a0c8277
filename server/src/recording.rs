//! One compilation on disk, as gzipped JSON: all that is needed to repeat it with no JVM.

use std::fs::{DirBuilder, File};
use std::io::{BufReader, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::Path;

use anyhow::{Context, Result, bail};
use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use lanner_hotspot::Unit;
use lanner_ir::Function;
use lanner_metadata::{Metadata, Recorded, Symbols, Transcript};
use serde::{Deserialize, Serialize};

use crate::pipeline::Settings;
use crate::{Decline, Step, Target, pipeline};

/// A field added with a default needs no new version. Any other change needs one, with a migration and a fixture.
const VERSION: u64 = 1;

#[derive(Debug, Serialize, Deserialize)]
pub struct Recording {
    version: u64,
    pub target: Target,
    settings: Settings,
    pub transcript: Transcript,
}

impl Recording {
    pub(crate) fn new(target: Target, settings: Settings, transcript: Transcript) -> Recording {
        Recording { version: VERSION, target, settings, transcript }
    }

    /// It holds the application's bytecode and constants, so only its owner may read it.
    pub(crate) fn save(&self, folder: &Path, prefix: &str) -> Result<()> {
        DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
        let name = self.transcript.symbols.method_name(self.transcript.request.method);
        let plain =
            name.chars().take_while(|&c| c != '(').map(|c| if c.is_ascii_alphanumeric() || c == '.' { c } else { '_' });
        let mut file = GzEncoder::new(tempfile::NamedTempFile::new_in(folder)?, Compression::fast());
        file.write_all(&serde_json::to_vec(self)?)?;
        file.finish()?.persist(folder.join(format!("{prefix}-{}.lanner", plain.take(180).collect::<String>())))?;
        Ok(())
    }

    pub fn load(path: &Path) -> Result<Recording> {
        let read = || -> Result<Recording> {
            let json: serde_json::Value = serde_json::from_reader(BufReader::new(GzDecoder::new(File::open(path)?)))?;
            match json["version"].as_u64() {
                Some(VERSION) => Ok(serde_json::from_value(json)?),
                Some(version) => bail!("its format is version {version}, and this Lanner reads version {VERSION}"),
                None => bail!("it has no format version"),
            }
        };
        read().with_context(|| format!("cannot read the recording {}", path.display()))
    }

    /// Runs the front end and the optimizer again.
    pub fn optimize(&self, observe: impl FnMut(Step, &Function, &Symbols)) -> Result<Unit, Decline> {
        let mut vm = Recorded::new(&self.transcript);
        let mut meta = Metadata::new(&mut vm, self.transcript.request.clone(), self.transcript.symbols.clone());
        Decline::on_panic(|| pipeline::optimize(&mut meta, &self.target, &self.settings, observe))
    }
}
