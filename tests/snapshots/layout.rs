//! Every file in `snapshots/` must belong to a test.

use std::collections::BTreeSet;

use lanner_optimizer::Pass;

use crate::case::Case;
use crate::passes::tested_passes;
use crate::{file_names, lowering, samples};

/// The paths, from `snapshots/`, that the tests read.
fn used_files() -> BTreeSet<String> {
    let mut used = BTreeSet::new();
    used.extend(samples::FRONT_END.iter().map(|sample| format!("frontend/{sample}.snap")));
    used.extend(samples::WHOLE_PIPELINE.iter().map(|sample| format!("pipeline/{sample}.snap")));
    used.extend(samples::listed().iter().map(|sample| format!("recordings/{sample}.lanner")));
    for folder in tested_passes().iter().map(Pass::to_string).chain([lowering::FOLDER.into()]) {
        for case in Case::all_in(&folder) {
            used.insert(format!("{folder}/{}.ir", case.name));
            if !case.is_refusal() {
                used.insert(format!("{folder}/{}.snap", case.name));
            }
            if let Some(sample) = case.recording() {
                used.insert(format!("recordings/{sample}.lanner"));
            }
        }
    }
    used
}

#[test]
fn no_snapshot_or_recording_is_orphaned() {
    let mut paths = Vec::new();
    for entry in file_names("") {
        let files = file_names(&entry);
        paths.extend(files.iter().map(|file| format!("{entry}/{file}")));
        if files.is_empty() {
            paths.push(entry);
        }
    }
    let used = used_files();
    // A snapshot that waits for review has already failed its own test.
    paths.retain(|path| !used.contains(path) && !path.ends_with(".snap.new"));
    assert!(paths.is_empty(), "no test reads these files in snapshots/, so remove them: {paths:?}");
}
