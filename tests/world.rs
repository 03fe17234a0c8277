//! A sample of `scripts/compile-the-world`, and the ways in which it must fail.

mod common;

use common::*;

fn world(arguments: &[&str]) -> Program {
    let options = format!("@{}", repository().join("tools/soak/world/java.options").display());
    Program::new("tools/soak/world", "World").jvm([options]).args(arguments)
}

#[track_caller]
fn assert_reports(output: &Output, text: &str) {
    assert!(output.stdout.contains(text), "expected {text:?} from {output}");
}

#[test]
fn a_sample_of_java_base_compiles_and_installs() {
    let (output, stats) = world(&["--sample", "400"]).options(["--strict", "--stress", "verify"]).on_lanner();
    assert_reports(output.assert_success(), " of 400 methods");
    assert!(stats.compiled >= 398, "{stats}");
    // A method whose pool is unresolved is a trap, and inlines nothing.
    assert!(stats.methods.iter().filter(|it| !it.inlined.is_empty()).count() >= 100, "{stats}");
}

#[test]
fn every_kind_of_method_is_compiled() {
    let (output, stats) = world(&["--only", "java.util.zip.Adler32.", "--jobs", "2"]).on_lanner();
    output.assert_success();
    for method in ["<clinit>", "<init>", "getValue"] {
        assert_compiled(&stats, &format!("java.util.zip.Adler32.{method}"));
    }
}

#[test]
fn one_fault_fails_the_run() {
    let fault = ["--fault", "worker-panic=java.util.zip.Adler32.reset"];
    let (output, _) = world(&["--only", "java.util.zip.Adler32."]).options(fault).on_lanner();
    assert_reports(output.assert_status(1), "fault in java.util.zip.Adler32.reset()V: the compiler crashed");
    assert_reports(&output, "FAILED: 1 compiler faults");
}

#[test]
fn too_many_declines_fail_the_run() {
    let exclude = ["--exclude", "java.util.zip.Adler32.reset"];
    let (output, _) = world(&["--only", "java.util.zip.Adler32."]).options(exclude).on_lanner();
    assert_reports(output.assert_status(1), "1  it is left out by");
    assert_reports(&output, "FAILED: under 99.5% compiled");
}

#[test]
fn shapes_that_break_naive_stack_maps_and_relocations_compile() {
    let methods = [
        // LLVM gives one of their references a base that is a copy of it.
        "java.math.MutableBigInteger.binaryGCD",
        "java.util.concurrent.atomic.AtomicReference.updateAndGet",
        // Their switches could become tables of addresses.
        "jdk.internal.classfile.impl.SplitConstantPool.internalAdd",
        "sun.security.util.ConsoleCallbackHandler.doConfirmation",
    ];
    for method in methods {
        let (output, stats) = world(&["--only", method]).options(["--strict"]).on_lanner();
        output.assert_success();
        assert_compiled(&stats, method);
    }
}
