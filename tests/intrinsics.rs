//! Each routine that stands in for the JDK's bytecode gives what that bytecode gives, and is really used.

mod common;

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fs;
use std::sync::LazyLock;

use common::*;
use lanner_driver::Recording;
use lanner_frontend::intrinsics::table::{Row, rows};
use lanner_frontend::intrinsics::{Intrinsic, UnsafeOp};
use lanner_ir::analysis::Cfg;
use lanner_ir::{Op, Primitive, Routine};
use lanner_standalone::{ClassPath, Classes};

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
        used.extend(Cfg::new(&f).order.iter().flat_map(|&block| &f[block].insts).map(|&value| f[value].op));
        offered = recording.target.config.support().routines;
    }
    for op in wanted.iter().filter(|op| !matches!(op, Op::Routine(routine) if !offered.contains(routine))) {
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
    let scans = [(Byte, Ne), (Char, Ne), (Byte, Eq), (Char, Eq), (Byte, Lt), (Char, Above)]
        .map(|(kind, cond)| Op::Scan(kind, cond));
    use Routine::*;
    let others = routines(&[
        HashUnsignedBytes,
        HashChars,
        Widen,
        Narrow,
        NarrowWhile,
        MatchWide,
        FindBytes,
        FindChars,
        FindBytesInChars,
    ]);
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

/// One of HotSpot's intrinsics.
struct Listed {
    class: String,
    name: String,
    /// It is `*` for a signature-polymorphic method.
    descriptor: String,
}

static LISTED: LazyLock<Vec<Listed>> = LazyLock::new(|| {
    let options = "-XX:+UnlockExperimentalVMOptions -XX:+EnableJVMCI --add-modules=jdk.internal.vm.ci \
                   --add-exports=jdk.internal.vm.ci/jdk.vm.ci.hotspot=ALL-UNNAMED";
    let output = Program::new("tests/programs/routines", "ListIntrinsics").jvm(options.split(' ')).on_plain_jvm();
    let parse = |line: &str| {
        let [class, name, descriptor] = line.split(' ').map(String::from).collect::<Vec<_>>().try_into().unwrap();
        Listed { class, name, descriptor }
    };
    output.assert_success().stdout.lines().map(parse).collect()
});

/// A row that HotSpot does not list would never be used. One that also covers another overload would give a kernel,
/// which has no VM to ask, the wrong expansion.
#[test]
fn hotspot_lists_every_method_that_the_table_gives_an_intrinsic() {
    let mut classes = Classes::new(ClassPath::open(jdk(), jdk().as_os_str()).unwrap());
    let mut unlisted = Vec::new();
    for class_name in rows().iter().map(|row| row.class).collect::<BTreeSet<_>>() {
        let class = classes.class(&class_name.replace('.', "/")).unwrap();
        for id in classes.methods_of(class) {
            let method = classes.symbols().method(id);
            let is_listed = LISTED.iter().any(|listed| {
                let has_descriptor = listed.descriptor == "*" || listed.descriptor == method.descriptor;
                listed.class == class_name && listed.name == method.name && has_descriptor
            });
            if !is_listed && Intrinsic::by_name(classes.symbols(), id).is_some() {
                unlisted.push(classes.symbols().method_name(id));
            }
        }
    }
    let known =
        ["java.lang.Class.desiredAssertionStatus()Z", "java.lang.ref.Reference.reachabilityFence(Ljava/lang/Object;)V"];
    assert_eq!(unlisted, known);
}

/// One class's row of the page's table.
#[derive(Default)]
struct PageRow {
    replaced: BTreeSet<String>,
    left: BTreeSet<String>,
}

/// Shortens the name of an accessor of `Unsafe`, such as `getIntAcquire`, to `get*`.
fn accessor_family(name: &str) -> String {
    let families = ["get", "put", "compareAnd", "weakCompareAnd"];
    format!("{}*", families.iter().find(|&family| name.starts_with(family)).unwrap())
}

/// `INSTA_UPDATE=always` writes the table afresh.
#[test]
fn the_docs_list_the_jdks_intrinsics_beside_ours() {
    let mut classes = BTreeMap::<_, PageRow>::new();
    for Listed { class, name, descriptor } in LISTED.iter().filter(|listed| !listed.name.starts_with('<')) {
        let page_row = classes.entry(class).or_default();
        match Row::find(class, name, descriptor).and_then(|row| row.intrinsic) {
            Some(Intrinsic::Unsafe(UnsafeOp::Access(..))) => page_row.replaced.insert(accessor_family(name)),
            Some(_) => page_row.replaced.insert(name.clone()),
            None => page_row.left.insert(name.clone()),
        };
    }

    const HEAD: &str = "| Class | Replaced | Left as it is |\n| --- | --- | --- |\n";
    let cell = |names: BTreeSet<String>| names.iter().map(|name| format!("`{name}` ")).collect::<String>();
    let line = |(class, PageRow { replaced, left })| format!("| `{class}` | {}| {}|\n", cell(replaced), cell(left));
    let path = repository().join("docs/intrinsics.md");
    let page = fs::read_to_string(&path).unwrap();
    let fresh =
        format!("{}{HEAD}{}", page.split(HEAD).next().unwrap(), classes.into_iter().map(line).collect::<String>());
    if std::env::var("INSTA_UPDATE").as_deref() == Ok("always") {
        fs::write(path, fresh).unwrap();
    } else {
        assert_eq!(page, fresh);
    }
}
