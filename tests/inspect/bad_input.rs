use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;
use lanner_driver::Recording;
use serde_json::json;

use super::*;

#[track_caller]
fn assert_refused(path: &Path, cause: &str) {
    replay(path, &[]).assert_status(2).assert_says(cause).assert_prints("");
    let page = path.with_extension("html");
    run(lanner().arg("explain").arg(path).arg("-o").arg(&page)).assert_status(2).assert_says(cause);
    assert!(!page.exists());
}

#[test]
fn damaged_files_name_their_cause() {
    let (folder, whole) = (scratch(), fs::read(recording("caller")).unwrap());
    let mut bomb = GzEncoder::new(Vec::new(), Compression::fast());
    (0..65).for_each(|_| bomb.write_all(&[b' '; 1 << 20]).unwrap());
    let mut flipped = whole.clone();
    flipped[whole.len() - 6] ^= 1;
    let nested = format!(r#"{{"version":1,"other":{}{}}}"#, "[".repeat(200_000), "]".repeat(200_000));
    let cases: [(&[u8], &str); 7] = [
        (b"", "it is empty"),
        (&whole[..whole.len() / 2], "it is truncated"),
        (&flipped, "checksum"),
        (b"\xca\xfe\xba\xbe", "it is not a recording"),
        (b"{}", "it has no format version"),
        (nested.as_bytes(), "it is malformed"),
        (&bomb.finish().unwrap(), "the limit of 64 MB"),
    ];
    for (bytes, cause) in cases {
        fs::write(folder.path().join("bad"), bytes).unwrap();
        assert_refused(&folder.path().join("bad"), cause);
    }
    assert_refused(&folder.path().join("missing"), "No such file");
    assert_refused(folder.path(), "holds no recordings");
    assert!((0..whole.len()).all(|length| Recording::from_bytes(&whole[..length]).is_err()));
}

#[test]
fn inconsistent_recordings_name_their_cause() {
    let cases = [
        ("/version", json!(2), "its format is version 2, and this Lanner reads version 1"),
        ("/transcript/request/method", json!(900), "it names method 900"),
        ("/transcript/symbols/methods/0/holder", json!(900), "it names class 900"),
        ("/transcript/exchanges/0/answer/Body/links/0/target/Method/appendix", json!(900), "it names object 900"),
        ("/transcript/symbols/classes/1/superclass", json!(1), "its own superclass"),
        ("/transcript/symbols/classes/0/element_class", json!(0), "its own element"),
        ("/transcript/symbols/methods/0/max_locals", json!(4_000_000_000u32), "too large a frame"),
        ("/transcript/symbols/methods/0/descriptor", json!("I"), "a malformed descriptor"),
        ("/transcript/exchanges", json!("none"), "it is malformed"),
        ("/target/machine/triple", json!("aarch64-linux-gnu"), "x86-64 only"),
        ("/target/machine/cpu", json!("a\0"), "its processor is malformed"),
    ];
    let folder = scratch();
    for (pointer, value, cause) in cases {
        let path = edited("caller", folder.path().join("bad"), |json| *json.pointer_mut(pointer).unwrap() = value);
        assert_refused(&path, cause);
    }
}

#[test]
fn one_bad_file_does_not_lose_the_others() {
    let folder = scratch();
    let bad_code = |json: &mut Value| json["transcript"]["exchanges"][0]["answer"]["Body"]["code"] = json!([17, 1]);
    edited("tiny", folder.path().join("0-code.lanner"), bad_code);
    fs::write(folder.path().join("1-bad.lanner"), "{").unwrap();
    fs::copy(recording("caller"), folder.path().join("2-good.lanner")).unwrap();
    let output = replay(folder.path(), &[]);
    assert_has(&output.assert_status(2).assert_says("1-bad.lanner").stdout, "2-good.lanner: same as installed");
    assert_has(&output.stdout, "its bytecode is malformed at index 0");

    let explain = |page: &Path| run(lanner().arg("explain").arg(folder.path()).arg("-o").arg(page));
    explain(&folder.path().join("page.html")).assert_status(2).assert_says("1-bad.lanner");
    assert_has(&fs::read_to_string(folder.path().join("page.html")).unwrap(), "Explained.caller");
    explain(&folder.path().join("2-good.lanner")).assert_status(2).assert_says("that is a recording's name");
    explain(&folder.path().join("missing/page.html")).assert_status(2).assert_says("cannot write the page");
}

#[test]
fn bad_text_ir_names_its_cause() {
    let cases = [
        ("; nothing\n", "it has no blocks"),
        ("b0(v0: int", "line 1: the line ends too soon"),
        ("b0:\n v0 = int frob 1", "line 2: `frob` is not an operation"),
        ("b0:\n v0 = int neg 1", "invalid IR in b0"),
        ("b0:\n v0 = int add 1, 2L\n return v0", "cannot take"),
        ("b0(v0: state):\n poll v0\n return", "state"),
        ("b0:\n return o4000000000", "it names o4000000000, but numbers must be below 65536"),
        (&"\n".repeat(100_001), "the limit of 100000 lines"),
        (&" ".repeat(17 << 20), "the limit of 16 MB"),
    ];
    for (ir, cause) in cases {
        opt(ir, &[]).assert_status(2).assert_says(cause);
    }
    let tiny = recording("tiny");
    let beyond = opt("b0:\n v0 = bool initialized<c90>\n return", &["--recording", tiny.to_str().unwrap()]);
    beyond.assert_status(2).assert_says("it names c90, but the recording's numbers are below");
    run(lanner().arg("opt").arg(tiny)).assert_status(2).assert_says("it is not UTF-8 text");
}
