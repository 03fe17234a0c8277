//! Every benchmark workload gives the plain JVM's checksum. They take the collectors in turn, and with
//! `LANNER_TEST_ALL=1` each takes all.

mod common;

use common::*;

/// A longer run follows only if the one before ended with none of the workload's own methods compiled.
const SECONDS: [&str; 3] = ["2", "8", "32"];

fn checksum(output: &Output) -> &str {
    let line = output.assert_success().assert_silent().stdout.lines().find(|line| line.starts_with("checksum "));
    line.unwrap_or_else(|| panic!("no checksum from {output}"))
}

fn check(folder: &str, name: &str) {
    let program = Program::new(&format!("benchmarks/workloads/{folder}"), name).options(["--strict"]);
    let plain = program.clone().args(["0"]).on_plain_jvm();
    let count = if is_thorough() { COLLECTORS.len() } else { 1 };
    for collector in COLLECTORS.into_iter().cycle().skip(name.len()).take(count) {
        let compiled_its_own = SECONDS.iter().any(|seconds| {
            let (output, stats) = program.clone().jvm([collector]).args([seconds]).on_lanner();
            assert_eq!(checksum(&output), checksum(&plain), "{output}");
            stats.assert_few_declined();
            stats.with(Outcome::Compiled).any(|it| it.name.split(['.', '$']).next() == Some(name))
        });
        assert!(compiled_its_own, "no method of {name} was compiled under {collector}");
    }
}

macro_rules! workloads {
    ($folder:ident: $($name:ident),+) => {
        #[allow(non_snake_case)]
        mod $folder {
            use super::*;

            $(#[test]
            fn $name() {
                check(stringify!($folder), stringify!($name));
            })+

            #[test]
            fn every_workload_has_a_test() {
                let files = files_below(&repository().join("benchmarks/workloads").join(stringify!($folder)));
                assert_eq!(files, [$(concat!(stringify!($name), ".java")),+].map(std::path::PathBuf::from));
            }
        }
    };
}

workloads!(loops: BitmapIndex, ByteScan, Checksums, ColumnScan, DynamicProgramming, Fft, HeatStencil, ImageFilter,
    Int8Search, MatMul);
workloads!(nests: Gravity, PrefixSearch, ShortestPaths, SmallWindows);
workloads!(objects: AstInterpreter, BankTransfers, BoxedCollections, ComparatorSort, ConcurrentCounts, LogParser,
    RayTracer, StreamReports);
