//! `benchmarks/run`.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use crate::common::*;

fn suite(folder: &Path, words: &str) -> Output {
    let mut command = command(repository().join("benchmarks/run"));
    command.env("BENCHMARK_LANNER", env!("CARGO_BIN_EXE_lanner")).env("LANNER_JDK", jdk());
    run(command.current_dir(folder).args(words.split(' ')))
}

fn write(path: &Path, checksum: &str, runs: &[(&str, &str, f64)]) {
    let runs = runs.iter().map(|(program, side, steady)| {
        json!({"group": "loops", "program": program, "side": side, "steady_ms": steady, "seconds": 5,
            "checksum": checksum, "build": "1", "setup": "a machine"})
    });
    fs::write(path, json!({"runs": runs.collect::<Vec<_>>()}).to_string()).unwrap();
}

#[test]
fn later_results_replace_their_own_side_and_must_agree() {
    let scratch = scratch();
    let folder = scratch.path();
    let earlier = [("A", "C2", 8.0), ("A", "C2", 10.0), ("A", "Lanner", 0.1), ("B", "C2", 3.0), ("B", "Lanner", 3.0)];
    write(&folder.join("all.json"), "7", &earlier);
    write(&folder.join("later.json"), "7", &[("A", "Lanner", 2.0), ("A", "Lanner", 4.0)]);
    let output = suite(folder, "--report --json all.json --merge later.json --svg chart.svg");
    let table = output.assert_success().stdout.replace(' ', "");
    assert!(table.contains("|A|8.000|2.000|4.00x|2.00to5.00|2x5s|"), "{output}");
    assert!(table.contains("|**Geometricmean**|||**2.00x**|1.41to2.24||"), "{output}");
    assert!(fs::read_to_string(folder.join("chart.svg")).unwrap().contains(">4.00x<"));

    let merged = fs::read(folder.join("all.json")).unwrap();
    assert_eq!(serde_json::from_slice::<Value>(&merged).unwrap()["runs"].as_array().unwrap().len(), 6);
    write(&folder.join("wrong.json"), "8", &[("B", "Lanner", 1.0)]);
    let output = suite(folder, "--report --json all.json --merge wrong.json");
    assert!(output.assert_status(1).stderr.contains("the checksum of B is 8 on Lanner and 7 on C2"), "{output}");
    assert_eq!(fs::read(folder.join("all.json")).unwrap(), merged);
}
