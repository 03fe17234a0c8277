//! Replays one recording, and gathers all that the page shows of it.

use std::io::Write;
use std::path::{Path, PathBuf};

use base64::Engine;
use flate2::Compression;
use flate2::write::DeflateEncoder;
use lanner_driver::{Ending, Recording, Replay, Replayer, Trace, code_digest};
use lanner_hotspot::Stage;
use lanner_optimizer::notes::Verdict;
use lanner_profile::Speculation;
use lanner_protocol::Code;
use serde::Serialize;

use crate::decisions::{self, Row, Tone};
use crate::listing::Listing;
use crate::places::Places;
use crate::{JavaName, RunTime, assembly, bytecode, llvm, loops, remaining, steps};

/// The overview leaves out what runs less often in a call, and shows at most so many findings of each kind.
const MIN_FINDING_RUNS: f32 = 0.05;
const MAX_FINDINGS_OF_A_KIND: usize = 2;

/// A row of the page's list.
#[derive(Serialize)]
pub(crate) struct Summary {
    name: String,
    file: String,
    osr_bci: Option<u32>,
    /// As recorded, or else as replayed.
    #[serde(flatten)]
    ending: Ending,
    /// Whether the code shown is the code that the VM was given, if the recording can tell.
    is_same: Option<bool>,
    /// False if line information changed the code, so that the assembly is shown without it.
    has_lines: bool,
    inlined: usize,
    vectorized: usize,
    /// The speculations that had failed by then.
    failed: Vec<String>,
    /// Only a running JVM's page has this.
    #[serde(flatten)]
    live: Option<Live>,
}

#[derive(Serialize)]
struct Live {
    java_name: String,
    run_time: RunTime,
    #[serde(flatten)]
    findings: Findings,
}

/// The most frequent of what is still slow.
#[derive(Default, Serialize)]
struct Findings {
    findings: Vec<serde_json::Value>,
    more_findings: usize,
}

impl Findings {
    fn add(&mut self, kind: &str, rows: &[Row], places: &Places) {
        let runs = |row: &Row| row.runs.unwrap_or_default();
        let mut rows: Vec<_> =
            rows.iter().filter(|row| row.tone == Tone::Bad && runs(row) >= MIN_FINDING_RUNS).collect();
        rows.sort_by(|a, b| runs(b).total_cmp(&runs(a)));
        self.more_findings += rows.len().saturating_sub(MAX_FINDINGS_OF_A_KIND);
        for Row { subject, verdict, runs, place, .. } in rows.into_iter().take(MAX_FINDINGS_OF_A_KIND) {
            let line = places.name(*place);
            self.findings.push(serde_json::json!({
                "kind": kind, "subject": subject, "verdict": verdict, "runs": runs, "place": place, "line": line,
            }));
        }
    }
}

pub struct Entry {
    pub(crate) summary: Summary,
    /// JSON, deflated, in Base64.
    pub(crate) details: String,
    findings: Findings,
}

impl Entry {
    /// `sources` are the folders in which to look for Java files.
    pub fn new(replayer: &mut Replayer, path: &Path, recording: &Recording, sources: &[PathBuf]) -> Entry {
        let (request, trace) = (&recording.transcript.request, Trace::new(recording, true));
        let Replay { code, modules, explanation, cpu_time } = replayer.explain(recording, &trace, &[Stage::Optimized]);
        let digest = |code: &Result<Code, _>| code.as_ref().ok().map(code_digest);
        let (installed, explained) = (recording.ending.as_ref().and_then(|it| it.code_digest.clone()), digest(&code));
        // Line information should change nothing. Unless the recording proves that, compile without it too.
        let is_proven = installed.is_some() && explained == installed;
        let plain = (!is_proven).then(|| replayer.compile(recording, &trace, &[]));
        let (code, cpu_time) = plain.map_or((code, cpu_time), |it| (it.code, it.cpu_time));
        let shown = digest(&code);

        let mut places = Places::new(&recording.transcript);
        let mut methods = vec![request.method];
        for call in trace.notes.calls.iter().filter(|it| it.verdict == Verdict::Inlined) {
            methods.extend((!methods.contains(&call.callee)).then_some(call.callee));
        }
        let mut listings = vec![bytecode::listing(&methods, &mut places)];
        // The page opens with the first, which must show the method itself.
        let at = usize::from(places.source(request.method, sources).is_none());
        listings.splice(at..at, Listing::of_source(&methods, sources, &mut places));
        let (ir_lines, steps) = steps::listings(&trace, &mut places);
        listings.extend(steps);
        listings.extend(modules.iter().map(|(_, module)| llvm::listing(module, &mut places)));
        if let Ok(code) = &code {
            let table =
                explanation.as_ref().filter(|_| shown == explained).and_then(llvm::line_table).unwrap_or_default();
            let mut listing = Listing::new("assembly", "Assembly");
            for (pc, line) in assembly::lines(code, places.symbols) {
                listing.push(places.of(pc.and_then(|pc| *table.range(..=pc).next_back()?.1)), &line);
            }
            listings.push(listing);
        }

        let calls = decisions::inlining_tree(&trace.notes, &mut places);
        let mut loops = decisions::loops(explanation.as_ref().map_or(&[], |it| &it.remarks), &mut places);
        let (mut kept_allocations, mut virtual_calls) = (Vec::new(), Vec::new());
        if let Ok(unit) = trace.unit() {
            loops = loops::complete(loops, unit, &mut places);
            kept_allocations = remaining::allocations(&unit.function, &mut places);
            virtual_calls = remaining::virtual_calls(&unit.function, &mut places);
        }
        let mut findings = Findings::default();
        findings.add("allocation", &kept_allocations, &places);
        findings.add("virtual call", &virtual_calls, &places);
        findings.add("loop", &loops, &places);
        let speculations = code.iter().flat_map(|it| &it.speculations).map(|&it| Speculation(it));
        let summary = Summary {
            name: recording.name(),
            file: path.file_name().unwrap_or_default().to_string_lossy().into(),
            osr_bci: request.osr_bci,
            ending: recording.ending.clone().unwrap_or_else(|| Ending {
                decline: code.as_ref().err().map(ToString::to_string),
                code_bytes: code.as_ref().map_or(0, |it| it.bytes.len()),
                compile_cpu_ms: cpu_time.as_micros() as f64 / 1000.0,
                ..Ending::default()
            }),
            is_same: installed.map(|it| Some(it) == shown),
            has_lines: shown == explained,
            inlined: calls.iter().filter(|it| it.tone == Tone::Good).count(),
            vectorized: loops.iter().filter(|it| it.tone == Tone::Good).count(),
            failed: request.failed_speculations.iter().map(|&it| decisions::speculation_key(it)).collect(),
            live: None,
        };
        let details = serde_json::json!({
            "calls": calls,
            "loops": loops,
            "kept_allocations": kept_allocations,
            "virtual_calls": virtual_calls,
            "allocations": decisions::allocations(&trace.notes, &mut places),
            "speculations": decisions::speculations(speculations, &mut places),
            "failed": decisions::speculations(request.failed_speculations.iter().copied(), &mut places),
            "assumptions": decisions::assumptions(code.as_ref().map_or(&[], |it| &it.assumptions), &places),
            "decline": code.as_ref().err().map(ToString::to_string),
            "listings": listings,
            "ir": ir_lines,
            "places": places.finish(),
        });
        Entry { summary, details: pack(&details), findings }
    }

    pub fn with_run_time(mut self, run_time: RunTime) -> Entry {
        let java_name = JavaName::new(&self.summary.name).short();
        self.summary.live = Some(Live { java_name, run_time, findings: std::mem::take(&mut self.findings) });
        self
    }
}

fn pack(details: &serde_json::Value) -> String {
    let mut encoder = DeflateEncoder::new(Vec::new(), Compression::default());
    let packed = encoder.write_all(details.to_string().as_bytes()).and_then(|()| encoder.finish());
    base64::engine::general_purpose::STANDARD.encode(packed.expect("a vector takes any bytes"))
}
