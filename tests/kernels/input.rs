//! Names, class paths, and what is said about bad input. The reader's own tests are in `classfile/`.

use std::fs;

use lanner_standalone::{ClassPath, Classes, Target, optimized_ir};

use crate::common::{command, jdk_tool, lanner, run, scratch};
use crate::{classes, compile, exec, on};

#[test]
fn methods_are_named_as_people_type_them() {
    for name in ["k.Refused.Other.value", "k/Refused$Other::value", "k.Refused$Other#value()I"] {
        exec(&[name]).assert_prints("31420\n");
    }
    for name in ["java.lang.Math.floorMod(II)I", "java/lang/Math::floorMod(long, int)"] {
        run(lanner().args(["exec", name, "-7", "3"]).env("JAVA_HOME", crate::jdk())).assert_prints("2\n");
    }
}

#[test]
fn the_class_path_is_named_as_for_java() {
    let folder = classes().display().to_string();
    let joined = format!("-cp={folder}");
    for option in [&["-cp", &folder][..], &["-classpath", &folder], &[&joined]] {
        let method = "k.Refused.Other.value";
        run(lanner().arg("exec").args(option).arg(method).env("LANNER_JDK", crate::jdk())).assert_prints("31420\n");
        run(lanner().args(["compile", method, "--emit=ir"]).args(option).env("LANNER_JDK", crate::jdk()))
            .assert_success();
    }
}

#[test]
fn a_wrong_name_gets_the_right_ones() {
    for (name, message) in [
        ("k.Kernel.even", "no class k.Kernel on the class path; the nearest names are k.Kernels"),
        ("Kernels.even", "the nearest names are k.Kernels"),
        ("Math.abs", "the nearest names are java.lang.Math"),
        ("k.Kernels.evne", "no method evne; the nearest names are even"),
        ("k.Kernels.sort", "overloaded; name one of 'k.Kernels.sort([J)J', 'k.Kernels.sort([J[JII)V'"),
        ("k.Kernels.even(J)Z", "it has 'k.Kernels.even(I)Z'"),
        ("even", "is not CLASS.METHOD"),
    ] {
        exec(&[name]).assert_status(2).assert_says(message);
    }
}

#[test]
fn a_wrong_argument_is_named() {
    exec(&["k.Kernels.even"]).assert_status(2).assert_says("k.Kernels.even(int) takes 1 argument, and got 0");
    exec(&["k.Kernels.crc", "[1,200]"]).assert_status(2).assert_says("\"200\" is not of type byte");
    exec(&["k.Kernels.crc", "1"]).assert_status(2).assert_says("argument 1 of k.Kernels.crc");
}

#[test]
fn a_method_that_needs_the_jvm_names_the_bytecode_and_line_and_still_has_ir() {
    for (name, message) in [
        ("prints", "`getstatic java.lang.System.out` at bytecode 4 of k.Refused.prints (Refused.java, line 10)"),
        ("allocates", "`new java.lang.StringBuilder` at bytecode 0 of k.Refused.helper (Refused.java, line 19)"),
        (
            "random",
            "`invokestatic java.lang.Math.random` at bytecode 0 of k.Refused.random (Refused.java, line 23), which",
        ),
        ("counts", "line 27): a kernel can only read static fields, and only final ones"),
        ("seeded", "the initializer of k.Refused cannot get past `new java.util.Random`"),
        ("catches", "`idiv` at bytecode 2 of k.Refused.catches (Refused.java, line 36): a kernel cannot catch"),
        ("identity", "two cannot be told apart"),
        ("foreign", "it is native"),
        ("text", "it takes java.lang.String"),
        ("instance", "it is not static"),
    ] {
        let name = format!("k.Refused.{name}");
        compile(&["--emit", "obj", &name]).assert_status(2).assert_says(message).assert_prints("");
        lanner_ir::text::parse(&compile(&["--emit", "ir", &name]).assert_success().stdout).unwrap();
    }
}

/// `IR_SAMPLE=1` takes every class.
#[test]
fn a_sample_of_the_jdk_s_methods_has_ir() {
    let path = || ClassPath::open(crate::jdk(), crate::jdk().join("bin").as_os_str()).unwrap();
    let mut names: Vec<_> = path().names().into_iter().map(|it| it.0).filter(|it| it.starts_with("java/")).collect();
    names.sort();
    let (target, mut count) = (Target::new(None, None).unwrap(), 0);
    for name in names.iter().step_by(std::env::var("IR_SAMPLE").map_or(150, |it| it.parse().unwrap())) {
        let mut classes = Classes::new(path());
        let class = classes.class(name).unwrap();
        for method in classes.methods_of(class) {
            let name = classes.symbols().method_name(method);
            let text = optimized_ir(&mut classes, method, &target).unwrap_or_else(|it| panic!("{name}: {it}"));
            lanner_ir::text::parse(&text).unwrap_or_else(|it| panic!("{name}: {it}"));
            count += 1;
        }
    }
    println!("{count} methods");
    assert!(count > 100);
}

#[test]
fn a_damaged_or_missing_callee_is_named() {
    let folder = scratch();
    let (from, to) = (classes().join("k"), folder.path().join("k"));
    fs::create_dir(&to).unwrap();
    fs::copy(from.join("Refused.class"), to.join("Refused.class")).unwrap();
    let says = |message| {
        run(on(folder.path(), "exec").arg("k.Refused.other")).assert_status(2).assert_says(message);
    };
    says("the class k.Refused$Other is not on the class path; it is needed for `invokestatic");

    let mut bytes = fs::read(from.join("Refused$Other.class")).unwrap();
    fs::write(to.join("Refused$Other.class"), &bytes[..bytes.len() / 2]).unwrap();
    says("Refused$Other.class: it is truncated");

    // `sipush 0x7abc` becomes `aconst_null, nop, nop`.
    let at = bytes.windows(3).position(|it| it == [17, 0x7a, 0xbc]).unwrap();
    bytes[at..at + 3].copy_from_slice(&[1, 0, 0]);
    fs::write(to.join("Refused$Other.class"), &bytes).unwrap();
    says("value()I does not verify at bytecode 3: ireturn: it needs int, and the stack has null");
}

#[test]
fn a_jar_is_read_unless_it_is_truncated() {
    let folder = scratch();
    let jar = folder.path().join("my kernels.jar");
    run(command(jdk_tool("jar")).arg("cf").arg(&jar).arg("-C").arg(classes()).arg("k")).assert_success();
    let call = ["k.Kernels.even", "4"];
    run(on(&folder.path().join("*"), "exec").args(call)).assert_prints("true\n");
    fs::write(&jar, &fs::read(&jar).unwrap()[..3000]).unwrap();
    run(on(&jar, "exec").args(call)).assert_status(2).assert_says("my kernels.jar: it is truncated");
}
