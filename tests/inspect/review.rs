use std::os::unix::fs::PermissionsExt;

use super::*;

const SUM: &str = "b0(v7: int):\n  v3 = int add 2, 3\n  v4 = int mul v7, v3\n  return v4\n";

#[test]
fn opt_runs_the_chosen_passes() {
    let renumbered = "b0(v0: int):\n    v1 = int add 2, 3\n    v2 = int mul v0, v1\n    return v2\n";
    opt(SUM, &["--passes", "none"]).assert_success().assert_prints(renumbered);
    opt(&format!("\u{feff}{}", SUM.replace('\n', "\r\n")), &["--passes", "polls"]).assert_prints(renumbered);
    for options in [&["--passes", "polls, simplify"][..], &[]] {
        assert!(!opt(SUM, options).assert_success().stdout.contains("add 2, 3"));
    }
    assert_has(&opt(SUM, &["--passes", "simplfy"]).assert_status(2).stderr, "the passes are simplify");
}

#[test]
fn opt_takes_what_replay_emits() {
    for sample in files_below(&repository().join("snapshots/recordings")) {
        let sample = repository().join("snapshots/recordings").join(sample);
        let parsed = replay(&sample, &["--emit", "ir", "--stage", "parsed"]).stdout;
        assert_has(&opt(&parsed, &[]).assert_success().stdout, "b0");
        assert_has(&opt(&parsed, &["--recording", sample.to_str().unwrap()]).assert_success().stdout, "b0");
    }
}

#[test]
fn opt_inlines_only_with_the_recording() {
    let path = recording("caller");
    let parsed = replay(&path, &["--emit", "ir", "--stage", "parsed"]).stdout;
    let calls = |options: &[&str]| opt(&parsed, options).assert_success().stdout.matches(" call<").count();
    assert_eq!(calls(&["--passes", "inline"]), 2);
    assert_eq!(calls(&["--passes", "inline", "--recording", path.to_str().unwrap()]), 1);
}

fn compare(old: &Path) -> Output {
    run(lanner().args(["compare", "--diff", "--old"]).arg(old).args([recording("caller"), recording("tiny")]))
}

#[test]
fn compare_finds_no_change_in_the_same_build() {
    let output = compare(env!("CARGO_BIN_EXE_lanner").as_ref());
    assert_has(&output.assert_success().stdout, "2 recordings: 0 with another outcome, 0 with changed IR, 0 with only");
    assert!(output.stdout.lines().any(|it| it.starts_with("code bytes") && it.ends_with("+0.0%")), "{output}");
}

#[test]
fn compare_shows_what_a_build_without_a_pass_does_differently() {
    let folder = scratch();
    let old = folder.path().join("old");
    let script =
        format!("#!/bin/sh\nshift\nexec '{}' replay --disable-pass inline \"$@\"\n", env!("CARGO_BIN_EXE_lanner"));
    // A file that this process writes could still be open in another test's child, and then cannot be run.
    run(command("sh").args(["-c", "printf %s \"$1\" > \"$0\""]).arg(&old).arg(script)).assert_success();
    fs::set_permissions(&old, fs::Permissions::from_mode(0o755)).unwrap();
    let output = compare(&old);
    let text = &output.assert_success().stdout;
    assert_has(text, "1 with changed IR");
    assert!(text.contains("Explained.caller(I)I") && !text.contains("Explained.tiny"), "{text}");
    assert!(text.lines().any(|it| it.starts_with('-') && it.ends_with("; Explained.small")), "{text}");
    assert!(text.lines().any(|it| it.starts_with("code bytes") && it.contains(" -")), "{text}");
    assert_has(text, "compile CPU ms");

    compare("/bin/true".as_ref()).assert_status(2).assert_says("cannot replay with /bin/true");
    compare(&folder.path().join("missing")).assert_status(127).assert_says("cannot run");
}
