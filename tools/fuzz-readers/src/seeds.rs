//! Valid input for each reader, made from the snapshots in a checkout.

use std::collections::BTreeSet;
use std::fs;
use std::io::Read;
use std::path::Path;

use flate2::read::GzDecoder;
use lanner_metadata::{Reply, Symbols, Transcript};
use lanner_protocol::{FromAgent, FromCompiler};

use super::protocol::frame;

fn files(folder: &Path, extension: &str) -> BTreeSet<Vec<u8>> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.filter(|path| path.extension().is_some_and(|it| it == extension)).map(|it| fs::read(it).unwrap()).collect()
}

/// As plain JSON, since gzip's checksum would spoil every mutation.
pub fn recordings(checkout: &Path) -> Vec<Vec<u8>> {
    let unzip = |file: Vec<u8>| {
        let mut json = Vec::new();
        GzDecoder::new(&file[..]).read_to_end(&mut json).unwrap();
        json
    };
    files(&checkout.join("snapshots/recordings"), "lanner").into_iter().map(unzip).collect()
}

/// The output in each snapshot that has Lanner's IR there.
pub fn text_ir(checkout: &Path) -> Vec<Vec<u8>> {
    let mut seeds = BTreeSet::new();
    for folder in fs::read_dir(checkout.join("snapshots")).unwrap() {
        for snapshot in files(&folder.unwrap().path(), "snap") {
            let text = String::from_utf8(snapshot).unwrap();
            // A pass's snapshot has its input first.
            if let Some((_, output)) = text.rsplit_once("\nb0")
                && !text.contains("define graalcc")
            {
                seeds.insert(format!("b0{output}").into_bytes());
            }
        }
    }
    seeds.into_iter().collect()
}

/// The messages of the recorded compilations, without their lengths.
pub fn messages(checkout: &Path) -> Vec<Vec<u8>> {
    let mut frames = BTreeSet::from([frame(&FromCompiler::Greeting { names: vec!["UseG1GC".into()] })]);
    for json in recordings(checkout) {
        let mut recording: serde_json::Value = serde_json::from_slice(&json).unwrap();
        let Transcript { request, symbols, exchanges } =
            serde_json::from_value(recording["transcript"].take()).unwrap();
        frames.insert(frame(&FromAgent::Compile { id: 1, request, symbols, is_observed: false }));
        for exchange in exchanges {
            let reply =
                Reply { answer: exchange.answer, assumptions: exchange.assumptions, defined: Symbols::default() };
            frames.extend([frame(&FromCompiler::Ask(exchange.question)), frame(&FromAgent::Reply(reply))]);
        }
    }
    frames.into_iter().map(|it| it[4..].to_vec()).collect()
}
