//! JMH under `lanner flags`, by the commands in the docs.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;

use serde_json::Value;

use crate::common::*;

const CALLS: f64 = 200_000.0;
/// A fixed number of calls, so that what is compiled does not depend on the machine.
const BRIEFLY: &str = "-bm ss -wi 1 -wbs 200000 -i 1 -bs 200000 -foe true";
/// The benchmark's 24 steps each take a shift, an xor and a multiplication.
const ARITHMETIC_BYTES: u64 = 24 * 8;

fn shell(folder: &Path, script: &str) -> Output {
    let lanner = Path::new(env!("CARGO_BIN_EXE_lanner")).parent().unwrap();
    let path = format!("{}/bin:{}:{}", jdk().display(), lanner.display(), std::env::var("PATH").unwrap());
    let mut bash = command("bash");
    bash.current_dir(folder).env("PATH", path).env("LANNER_ONLY", "example.Blackholes");
    bash.env("JDK_JAVA_OPTIONS", "-Djmh.ignoreLock=true -Xbatch -XX:Tier3DelayOn=100000");
    let output = run(bash.args(["-ec", script]));
    output.assert_success();
    output
}

fn read(path: &Path) -> Value {
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}

/// The size of Lanner's code for a benchmark, from whichever JVM ran it.
fn code_bytes(stats: &Path, benchmark: &str) -> u64 {
    let files = files_below(stats).into_iter().filter(|it| it.extension().is_some_and(|it| it == "json"));
    let mut methods = files.flat_map(|it| read(&stats.join(it))["methods"].as_array().unwrap().clone());
    let name = format!("example.Blackholes.{benchmark}(");
    let found = methods.find(|it| it["name"].as_str().unwrap().starts_with(&name) && it["outcome"] == "compiled");
    found.unwrap_or_else(|| panic!("{benchmark} was not compiled"))["code_bytes"].as_u64().unwrap()
}

#[test]
fn runs_as_documented_and_its_blackholes_keep_values_alive() {
    let scratch = scratch();
    let folder = scratch.path();
    for name in ["scripts", "benchmarks"] {
        symlink(repository().join(name), folder.join(name)).unwrap();
    }
    let page = fs::read_to_string(repository().join("docs/benchmarking.md")).unwrap();
    let blocks = page.split("```sh\n").filter_map(|it| Some(it.split_once("\n```")?.0));
    let documented = blocks.into_iter().find(|it| it.contains("benchmarks/jmh")).unwrap();
    let output = shell(folder, &format!("{documented} {BRIEFLY} -prof gc -rf json -rff result.json"));
    assert!(output.stdout.contains("# Blackhole mode: compiler"), "{output}");

    let stats = folder.join("target/jmh");
    code_bytes(&stats, "allocation");
    let allocation = &read(&folder.join("result.json"))[0];
    assert_eq!(allocation["benchmark"], "example.Blackholes.allocation");
    let bytes = allocation["secondaryMetrics"]["gc.alloc.rate.norm"]["score"].as_f64().unwrap();
    assert!(bytes >= 24.0 * CALLS, "the array was not allocated: {bytes} bytes in {CALLS} calls");

    // Unforked, JMH cannot tell the JVM which method is the blackhole. It is then just empty, and the work must vanish.
    let control = format!(
        "mkdir control; java $(lanner flags --strict --stats control/stats.json) -DcompilerBlackholesEnabled=true \
         -cp \"target/jmh:$(scripts/fetch-jars benchmarks/jmh)/*\" -XX:CompileCommand=dontinline,*.arithmetic \
         -XX:CompileCommand=inline,*.mix org.openjdk.jmh.Main -f 0 {BRIEFLY} arithmetic"
    );
    shell(folder, &control);
    let [kept, dropped] = [stats, folder.join("control")].map(|it| code_bytes(&it, "arithmetic"));
    assert!(dropped < ARITHMETIC_BYTES, "the control kept its arithmetic, in {dropped} bytes");
    assert!(kept > dropped + ARITHMETIC_BYTES, "{kept} bytes with a blackhole, and {dropped} without");
}
