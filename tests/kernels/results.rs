//! Kernels give the JVM's results: here, under qemu-user, and as WebAssembly.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;
use std::sync::LazyLock;

use crate::common::{command, jdk_tool, repository, run, scratch};
use crate::{classes, common, compile, exec, on};

struct Oracle {
    /// With `calls.c` and `kernels.h`.
    folder: PathBuf,
    /// The method, its arguments, what it threw, and what it left.
    calls: Vec<[String; 4]>,
    methods: BTreeSet<String>,
}

static ORACLE: LazyLock<Oracle> = LazyLock::new(|| {
    let folder = classes();
    let mut java = command(jdk_tool("java"));
    java.args(["-XX:TieredStopAtLevel=1", "-Dstdout.encoding=UTF-8", "-cp"]).arg(&folder);
    let output = run(java.arg("k.Oracle").arg(folder.join("calls.c")));
    let fields = |line: &str| format!("k.Kernels.{line}").split('|').map(String::from).collect::<Vec<_>>().try_into();
    let calls: Vec<[String; 4]> = output.assert_success().stdout.lines().map(|it| fields(it).unwrap()).collect();
    assert!(calls.len() > 20);
    let methods: BTreeSet<_> = calls.iter().map(|it| it[0].clone()).collect();
    let headers = methods.iter().map(|it| compile(&["--emit", "header", it]).assert_success().stdout.clone());
    fs::write(folder.join("kernels.h"), headers.collect::<String>()).unwrap();
    Oracle { folder, calls, methods }
});

#[test]
fn exec_prints_what_the_jvm_does() {
    for [method, args, thrown, left] in &ORACLE.calls {
        let output = exec(&["--print-arrays", method].into_iter().chain(args.split('\t')).collect::<Vec<_>>());
        output.assert_prints(&left.split_terminator('\t').flat_map(|it| [it, "\n"]).collect::<String>());
        match thrown.as_str() {
            "" => output.assert_success().assert_silent(),
            class => output.assert_status(1).assert_says(&format!("threw {class}")),
        };
    }
}

#[test]
fn math_gives_the_results_of_strict_math() {
    // The JVM's own `Math.exp(1)` is 2.718281828459045 on x86-64.
    exec(&["java.lang.Math.exp", "1"]).assert_prints("2.7182818284590455\n");
}

#[test]
fn an_intrinsic_can_be_the_kernel() {
    exec(&["java.lang.Math.fma(DDD)", "0.1", "10", "-1"]).assert_prints("5.551115123125783E-17\n");
    exec(&["java.lang.Float.intBitsToFloat", "1"]).assert_prints("1.4E-45\n");
}

#[test]
fn endless_recursion_overflows_the_stack() {
    exec(&["k.Refused.endless", "0"]).assert_status(1).assert_says("java.lang.StackOverflowError");
}

/// Links the kernels to the C program, which `runner` then runs.
fn assert_same_as_jvm(triple: &str, link: &[&str], runner: &[&str]) {
    let (folder, mut clang) = (scratch(), command("clang-22"));
    clang.arg(format!("--target={triple}")).args(["-fuse-ld=lld", "-Wall", "-Werror", "-I"]).arg(&ORACLE.folder);
    clang.arg(repository().join("tests/programs/kernels/main.c"));
    for (n, method) in ORACLE.methods.iter().enumerate() {
        let object = folder.path().join(format!("{n}.o"));
        compile(&["--target", triple, "--emit", "obj", "-o", object.to_str().unwrap(), method]).assert_success();
        clang.arg(object);
    }
    let program = folder.path().join("program");
    run(clang.args(link).arg("-lm").arg("-o").arg(&program)).assert_success();
    let output = run(command(runner[0]).args(&runner[1..]).arg(&program));
    output.assert_prints(&format!("{} calls, 0 wrong\n", ORACLE.calls.len())).assert_success();
}

#[test]
fn x86_64() {
    assert_same_as_jvm("x86_64-linux-gnu", &[], &["env"]);
}

#[test]
fn aarch64() {
    assert_same_as_jvm("aarch64-linux-gnu", &["-static"], &["qemu-aarch64"]);
}

#[test]
fn riscv64() {
    assert_same_as_jvm("riscv64-linux-gnu", &["-static"], &["qemu-riscv64"]);
}

#[test]
fn s390x() {
    assert_same_as_jvm("s390x-linux-gnu", &["-static"], &["qemu-s390x"]);
}

/// This processor has no divide instruction.
#[test]
fn arm() {
    assert_same_as_jvm("armv7-linux-gnueabihf", &["-static"], &["qemu-arm", "-cpu", "cortex-a9"]);
}

#[test]
fn web_assembly() {
    let script = repository().join("tests/programs/kernels/wasi.js");
    let node = ["node", "--experimental-wasi-unstable-preview1", script.to_str().unwrap()];
    assert_same_as_jvm("wasm32-wasi", &["-Wno-deprecated"], &node);
}

/// LLVM 22 would multiply the shorts in 16 bits, and lose the sign.
#[test]
fn a_kernel_is_guarded_against_llvm_s_miscompiles() {
    let filled = |value: i16| format!("[{}]", vec![value.to_string(); 64].join(","));
    let mut command = on(&common::classes("tests/programs/llvm"), "exec");
    command.args(["--print-arrays", "HighProduct.scale", &filled(-3), &filled(5), &filled(0), "64"]);
    let output = run(&mut command);
    let products = output.assert_success().stdout.lines().last().unwrap_or_default().replace(' ', "");
    assert_eq!(products, filled(-1), "{output}");
}
