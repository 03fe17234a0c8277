//! The reader and the class path, on the JDK's classes, on damaged copies of them, and on classes made here.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use lanner_classfile::{ClassError, ClassPath, Classes, MAX_CLASS_BYTES, read_class};
use lanner_frontend::Unparsable;
use lanner_metadata::bytecode::Opcode::*;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::strategy::ValueTree;
use tempfile::tempdir;
use zip::write::SimpleFileOptions;

static JDK: LazyLock<PathBuf> = LazyLock::new(|| {
    let found = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../../scripts/find-jdk")).output().unwrap();
    assert!(found.status.success(), "{found:?}");
    String::from_utf8(found.stdout).unwrap().trim_end().into()
});

/// With switches, handlers, every kind of constant, and dynamic call sites.
static SAMPLES: LazyLock<Vec<Vec<u8>>> = LazyLock::new(|| {
    let folder = tempdir().unwrap();
    let names = ["java/util/UUID", "java/util/Optional", "java/util/concurrent/TimeUnit", "java/lang/FdLibm$Pow"];
    let wanted = names.map(|name| format!("glob:/java.base/{name}.class")).join(",");
    let mut jimage = Command::new(JDK.join("bin/jimage"));
    jimage.args(["extract", "--include", &wanted, "--dir"]).arg(folder.path()).arg(JDK.join("lib/modules"));
    assert!(jimage.status().unwrap().success());
    names.map(|name| fs::read(folder.path().join(format!("java.base/{name}.class"))).unwrap()).into()
});

/// A class with the one method `static m`.
fn class(name: &str, superclass: &str, descriptor: &str, [stack, locals]: [u16; 2], code: &[u8]) -> Vec<u8> {
    let words = |all: &[u16]| all.iter().flat_map(|word| word.to_be_bytes()).collect::<Vec<_>>();
    let text = |text: &str| [&[1], &words(&[text.len() as u16])[..], text.as_bytes()].concat();
    let length = code.len() as u16;
    [
        words(&[0xcafe, 0xbabe, 0, 69, 8]),
        [name, superclass, "m", descriptor, "Code"].map(text).concat(),
        vec![7, 0, 1, 7, 0, 2],
        words(&[1, 6, 7, 0, 0, 1, 8, 3, 4, 1, 5, 0, length + 12, stack, locals, 0, length]),
        code.into(),
        words(&[0, 0, 0]),
    ]
    .concat()
}

const OBJECT: &str = "java/lang/Object";

/// Bytecode, from opcodes and the bytes of their operands.
macro_rules! code {
    ($($byte:expr),*) => { &[$($byte as u8),*] as &[u8] };
}

fn empty(name: &str, superclass: &str, descriptor: &str) -> Vec<u8> {
    class(name, superclass, descriptor, [0, 2], code![RETURN])
}

fn archive(path: &Path, prefix: &[u8], entries: &[(&str, Vec<u8>)]) {
    let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for (name, bytes) in entries {
        zip.start_file(*name, SimpleFileOptions::default()).unwrap();
        zip.write_all(bytes).unwrap();
    }
    fs::write(path, [prefix, zip.finish().unwrap().get_ref()].concat()).unwrap();
}

/// The method's full name, or the error.
fn find(jdk: &Path, path: &Path, method: &str) -> String {
    let found = ClassPath::open(jdk, path.as_os_str()).map(Classes::new).and_then(|mut classes| {
        let method = classes.find_method(method)?;
        Ok(classes.symbols().method_name(method))
    });
    found.unwrap_or_else(|error| error.to_string())
}

#[track_caller]
fn assert_has(text: String, part: &str) {
    assert!(text.contains(part), "{text:?} lacks {part:?}");
}

/// What the verifier accepts must give the front end valid IR. Returns how many methods did.
fn parse_all(classes: &mut Classes, class: &str) -> usize {
    let class = classes.class(class).unwrap();
    let mut count = 0;
    for method in classes.methods_of(class) {
        let parsed = lanner_frontend::parse(&mut classes.compilation(method), method, None);
        match parsed {
            Ok(f) => count += lanner_ir::verify(&f).map(|()| 1).unwrap(),
            Err(Unparsable::Malformed(bci)) => panic!("{} is malformed", classes.describe(method, bci)),
            Err(_) => {}
        }
    }
    count
}

#[test]
fn every_class_of_the_jdk_verifies() {
    let mut path = ClassPath::open(&JDK, JDK.as_os_str()).unwrap();
    let names: Vec<_> = path.names().into_iter().filter(|named| !named.0.ends_with("module-info")).collect();
    assert!(names.len() > 5000);
    names.iter().for_each(|(name, _)| assert!(path.load(name).unwrap().is_some()));
}

#[test]
fn the_jdk_s_methods_link_and_parse() {
    let mut classes = Classes::new(ClassPath::open(&JDK, JDK.as_os_str()).unwrap());
    for class in ["java/lang/String", "java/util/concurrent/CompletableFuture", "java/util/stream/Collectors"] {
        assert!(parse_all(&mut classes, class) > 100);
    }
}

#[test]
fn unverifiable_code_is_refused_with_its_reason() {
    for (descriptor, code, why) in [
        ("(I)I", code![ILOAD_0, IADD, IRETURN], "bytecode 1: iadd: it needs int, and the stack is empty"),
        ("(F)I", code![ILOAD_0, IRETURN], "it needs int, and local 0 has float"),
        ("([B)I", code![ALOAD_0, ICONST_0, IALOAD, IRETURN], "iaload: it needs int[], and the stack has byte[]"),
        ("(J)V", code![ICONST_0, ISTORE_1, LLOAD_0, POP2, RETURN], "local 0 has no usable value"),
        ("(J)V", code![LLOAD_0, POP, RETURN], "it splits a long or double"),
        ("()V", code![ICONST_0, ICONST_0, ICONST_0, RETURN], "the stack outgrows the 2 slots"),
        ("()V", code![RETURN, ILOAD_3, RETURN], "local 3 is beyond the 2"),
        ("()V", code![GOTO, 0, 1], "no instruction starts at 1"),
        ("()V", code![ICONST_0, GOTO, 255, 255], "two paths meet with different stacks"),
        ("()V", code![NOP], "control runs off the end"),
        ("()V", code![SIPUSH, 0], "runs past the end"),
        ("()V", code![250], "there is no instruction 250"),
        ("()I", code![RETURN], "the method declares another result"),
        ("()V", code![NEW, 0, 6, ATHROW], "an object that is not constructed"),
        ("()V", code![INVOKESTATIC, 0, 6, RETURN], "constant 6 is not of the kind"),
        ("()V", code![JSR, 0, 3, RETURN], "jsr and ret"),
    ] {
        assert_has(read_class(&class("A", OBJECT, descriptor, [2, 2], code)).unwrap_err().to_string(), why);
    }
}

#[test]
fn sizes_and_nesting_have_limits() {
    let error = |bytes: &[u8]| read_class(bytes).unwrap_err().to_string();
    assert_has(error(&class("A", OBJECT, "()V", [0xffff; 2], &[RETURN as u8; 200])), "over a limit");
    assert_has(error(&empty("A", OBJECT, &format!("({}I)V", "[".repeat(256)))), "has the descriptor");
    assert_has(error(&[0xca, 0xfe, 0xba, 0xbe, 0, 0, 0, 70]), "Java 26");

    let folder = tempdir().unwrap();
    let save =
        |name: &str, above: &str| fs::write(folder.path().join(format!("{name}.class")), empty(name, above, "()V"));
    (0..300).for_each(|n| save(&format!("C{n}"), &format!("C{}", n + 1)).unwrap());
    save("Loop", "Loop").unwrap();
    assert_has(find(&JDK, folder.path(), "C0.m"), "the limit of 256 levels");
    assert_has(find(&JDK, folder.path(), "Loop.m"), "its own supertype");
    File::create(folder.path().join("Big.class")).unwrap().set_len(1 << 40).unwrap();
    assert_has(find(&JDK, folder.path(), "Big.m"), "over the limit of 16 MB");
}

#[test]
fn a_zip_bomb_is_not_unpacked() {
    let folder = tempdir().unwrap();
    let jar = folder.path().join("bomb.jar");
    for entry in ["A.class", "META-INF/MANIFEST.MF"] {
        archive(&jar, b"", &[(entry, vec![0; MAX_CLASS_BYTES as usize + 1])]);
        assert_has(find(&JDK, &jar, "A.m"), "over the limit of 16 MB");
    }
}

#[test]
fn a_multi_release_jar_gives_the_newest_class_for_java_25() {
    let folder = tempdir().unwrap();
    let jar = folder.path().join("a.jar");
    for (manifest, expected) in
        [("multi-release: TRUE\r\n\r\n", "A.m(J)V"), ("A: b\n\nMulti-Release: true\n", "A.m()V")]
    {
        let entries = [
            ("META-INF/MANIFEST.MF", manifest.into()),
            ("A.class", empty("A", OBJECT, "()V")),
            ("META-INF/versions/9/A.class", empty("A", OBJECT, "(I)V")),
            ("META-INF/versions/21/A.class", empty("A", OBJECT, "(J)V")),
            ("META-INF/versions/26/A.class", empty("A", OBJECT, "(D)V")),
        ];
        archive(&jar, b"", &entries);
        assert_eq!(find(&JDK, &jar, "A.m"), expected);
    }
}

#[test]
fn a_jdk_without_an_image_is_read_from_its_jmods() {
    let home = tempdir().unwrap();
    fs::create_dir(home.path().join("jmods")).unwrap();
    let mut object = empty(OBJECT, OBJECT, "(I)V");
    // It has no superclass.
    let at = object.windows(6).position(|window| window == [0, 1, 0, 6, 0, 7]).unwrap();
    object[at + 5] = 0;
    archive(&home.path().join("jmods/java.base.jmod"), b"JM\x01\0", &[("classes/java/lang/Object.class", object)]);
    assert_eq!(find(home.path(), home.path(), "java.lang.Object.m"), "java.lang.Object.m(I)V");

    fs::create_dir(home.path().join("lib")).unwrap();
    fs::write(home.path().join("lib/modules"), [0xda, 0xda, 0xfe, 0xca, 9, 9, 9, 9].repeat(9)).unwrap();
    assert_has(find(home.path(), home.path(), "A.m"), "it is truncated, or not a module image");
}

/// Instructions over `(int, long, int[])`, with jumps to their neighbours, that often fit together.
fn pieces() -> impl Strategy<Value = Vec<u8>> {
    let known: &[&[u8]] = &[
        code![ILOAD_0, ILOAD_0, IDIV, ISTORE_0],
        code![LLOAD_1, ILOAD_0, LSHL, LSTORE_1],
        code![ALOAD_3, ILOAD_0, ILOAD_0, IASTORE],
        code![ILOAD_0, NEWARRAY, 10, ASTORE_3],
        code![ILOAD_0, IFEQ, 0, 7],
        code![ILOAD_0, IFNE, 255, 251],
        code![ACONST_NULL, ASTORE_3, NOP, NOP],
        code![LLOAD_1, DUP2, POP2, POP2],
        code![ILOAD_0, NOP, NOP, NOP],
    ];
    let any_opcode = (NOP as u8..=JSR_W as u8).prop_map(|opcode| vec![opcode, 0, 0, 0]);
    prop_oneof![8 => select(known).prop_map(<[u8]>::to_vec), 1 => any_opcode]
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1500, failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn every_proper_prefix_is_truncated(sample: Index, length: Index) {
        let bytes = sample.get(&SAMPLES);
        prop_assert_eq!(read_class(&bytes[..length.index(bytes.len())]).err(), Some(ClassError::Truncated));
    }

    #[test]
    fn damage_gives_a_class_or_an_error(sample: Index, changes in prop::collection::vec(any::<(Index, u8)>(), 1..4)) {
        let mut bytes = sample.get(&SAMPLES).clone();
        changes.iter().for_each(|(at, byte)| *at.get_mut(&mut bytes) = *byte);
        let has_magic = bytes.starts_with(&[0xca, 0xfe, 0xba, 0xbe]);
        prop_assert_eq!(read_class(&bytes).err() != Some(ClassError::NotAClass), has_magic);
    }
}

#[test]
fn random_code_that_verifies_gives_valid_ir() {
    let (folder, mut runner) = (tempdir().unwrap(), proptest::test_runner::TestRunner::deterministic());
    let mut classes = Classes::new(ClassPath::open(&JDK, folder.path().as_os_str()).unwrap());
    let (programs, mut accepted) = (prop::collection::vec(pieces(), 1..9), 0);
    for name in (0..3000).map(|n| format!("R{n}")) {
        let code = [programs.new_tree(&mut runner).unwrap().current().concat(), vec![RETURN as u8]].concat();
        let bytes = class(&name, OBJECT, "(IJ[I)V", [6, 4], &code);
        if read_class(&bytes).is_ok() {
            fs::write(folder.path().join(format!("{name}.class")), bytes).unwrap();
            accepted += parse_all(&mut classes, &name);
        }
    }
    assert!((500..2900).contains(&accepted), "{accepted}");
}
