//! Each routine that stands in for the JDK's bytecode gives what that bytecode gives, and is really used.

mod common;

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fs;

use common::*;
use lanner_frontend::intrinsics::names::{EXPANDED, entry_for};
use lanner_ir::analysis::Cfg;
use lanner_ir::{Op, Primitive, Routine};
use lanner_server::Recording;

/// `hot` are the methods worth compiling. A routine that this VM lacks is not looked for.
fn assert_uses(part: &str, hot: &str, wanted: &[Op]) {
    let (program, folder) = (Program::new("tests/programs/routines", "Routines").args([part]), scratch());
    // The interpreter would take too long, and C1 runs the same bytecode.
    let expected = program.clone().jvm(["-XX:TieredStopAtLevel=1"]).on_plain_jvm();
    let program = program.options(["--strict", "--only", hot, "--record"]).options([folder.path()]);
    let (output, stats) = program.jvm(["-Xbatch", "-XX:CompileThresholdScaling=0.05"]).on_lanner();
    output.assert_success().assert_prints(&expected.assert_success().stdout).assert_silent();
    assert_eq!(stats.declined, 0, "{stats}");

    let (mut used, mut offered) = (HashSet::new(), Vec::new());
    for path in files_below(folder.path()) {
        let recording = Recording::load(&folder.path().join(path)).unwrap();
        let f = recording.optimize(|_, _, _| ()).unwrap().function;
        used.extend(Cfg::new(&f).order.iter().flat_map(|&block| &f[block].insts).map(|&it| f[it].op));
        offered = recording.target.config.support().routines;
    }
    for op in wanted.iter().filter(|op| !matches!(op, Op::Routine(it) if !offered.contains(it))) {
        assert!(used.contains(op), "no code uses {op:?}");
    }
}

fn routines(all: &[Routine]) -> Vec<Op> {
    all.iter().copied().map(Op::Routine).collect()
}

#[test]
fn strings() {
    use lanner_ir::Cond::*;
    use lanner_metadata::Kind::*;
    let scans =
        [(Byte, Ne), (Char, Ne), (Byte, Eq), (Char, Eq), (Byte, Lt), (Char, Above)].map(|it| Op::Scan(it.0, it.1));
    use Routine::*;
    let others =
        routines(&[HashUnsignedBytes, HashChars, Widen, Narrow, MatchWide, FindBytes, FindChars, FindBytesInChars]);
    assert_uses(
        "strings",
        "java.lang.String*,Routines.strings,sun.nio.cs.*,*.ArraysSupport",
        &[&scans[..], &others].concat(),
    );
}

#[test]
fn arrays() {
    use Routine::*;
    let mut wanted = routines(&[HashBytes, HashShorts, HashInts, Sort, Partition]);
    wanted.extend([Primitive::TryCopyOf, Primitive::Copy8, Primitive::Copy16].map(Op::Primitive));
    assert_uses(
        "arrays",
        "Routines.arrays,java.util.Arrays,java.util.DualPivotQuicksort.sort,*.ArraysSupport",
        &wanted,
    );
}

#[test]
fn memory() {
    assert_uses(
        "memory",
        "Routines.memory,jdk.internal.misc.Unsafe",
        &routines(&[Routine::CopyMemory, Routine::SetMemory]),
    );
}

#[test]
fn classes() {
    use Primitive::*;
    assert_uses("classes", "Routines*", &[IsAssignableFrom, IsHidden, Superclass, TryClone].map(Op::Primitive));
}

#[test]
fn checksums() {
    use Routine::*;
    let wanted = routines(&[Crc32, Crc32c, Adler32, Base64Encode, Base64Decode]);
    assert_uses("checksums", "java.util.zip.*,java.util.Base64*", &wanted);
}

#[test]
fn big_integers() {
    use Routine::*;
    assert_uses(
        "numbers",
        "java.math.BigInteger",
        &routines(&[Multiply, Square, MontgomeryMultiply, MontgomerySquare]),
    );
}

#[test]
fn digests() {
    use Routine::*;
    let wanted = routines(&[Md5, Sha1, Sha256, Sha512, Md5Blocks, Sha1Blocks, Sha256Blocks, Sha512Blocks]);
    assert_uses("digests", "sun.security.provider.*", &wanted);
}

#[test]
fn ciphers() {
    use Routine::*;
    let wanted = routines(&[AesEncrypt, AesDecrypt, CbcEncrypt, CbcDecrypt, CounterMode, GaloisMode, Ghash, ChaCha20]);
    assert_uses("ciphers", "com.sun.crypto.provider.*", &[wanted, routines(&[EcbEncrypt, EcbDecrypt])].concat());
}

/// `INSTA_UPDATE=always` writes the table afresh.
#[test]
fn the_docs_list_the_jdks_intrinsics_beside_ours() {
    let options = "-XX:+UnlockExperimentalVMOptions -XX:+EnableJVMCI --add-modules=jdk.internal.vm.ci \
                   --add-exports=jdk.internal.vm.ci/jdk.vm.ci.hotspot=ALL-UNNAMED";
    let listed = Program::new("tests/programs/routines", "ListIntrinsics").jvm(options.split(' ')).on_plain_jvm();
    let all: BTreeSet<_> = listed.assert_success().stdout.lines().filter_map(|it| it.split_once(' ')).collect();
    let mut classes = BTreeMap::<_, [BTreeSet<_>; 2]>::new();
    for &(class, name) in all.iter().filter(|it| !it.1.starts_with('<')) {
        let entry = entry_for(class, name);
        classes.entry(class).or_default()[usize::from(entry.is_none())].insert(entry.unwrap_or(name));
    }
    for (class, entries) in EXPANDED {
        entries.split(' ').for_each(|it| assert!(classes[class][0].contains(it), "the JDK has no {class}.{it}"));
    }

    const HEAD: &str = "| Class | Expanded | Left as it is |\n| --- | --- | --- |\n";
    let cell = |names: &BTreeSet<&str>| names.iter().map(|it| format!("`{it}` ")).collect::<String>();
    let row = |(class, [ours, others]): (&&str, &[_; 2])| format!("| `{class}` | {}| {}|\n", cell(ours), cell(others));
    let path = repository().join("docs/intrinsics.md");
    let page = fs::read_to_string(&path).unwrap();
    let fresh = format!("{}{HEAD}{}", page.split(HEAD).next().unwrap(), classes.iter().map(row).collect::<String>());
    if std::env::var("INSTA_UPDATE").as_deref() == Ok("always") {
        fs::write(path, fresh).unwrap();
    } else {
        assert_eq!(page, fresh);
    }
}
