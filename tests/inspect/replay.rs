use super::*;

#[test]
fn recordings_replay_to_the_installed_code_on_any_thread_count() {
    let alone = replay(recordings(), &["--check", "--threads", "1"]);
    let count = files_below(recordings()).len();
    assert_has(&alone.assert_success().stdout, &format!("{count} recordings: {count} same as installed\n"));
    replay(recordings(), &["--check", "--threads", "5"]).assert_success().assert_silent().assert_prints(&alone.stdout);
}

#[test]
fn the_check_fails_when_the_code_differs_or_cannot_be_compared() {
    let folder = scratch();
    // Only the questions that this compiler asks later go unanswered.
    let path = edited("caller", folder.path().join("older"), |json| {
        json["transcript"]["exchanges"].as_array_mut().unwrap().truncate(1);
    });
    assert_has(&replay(&path, &[]).assert_success().stdout, "not as installed");
    replay(&path, &["--check"]).assert_status(70).assert_says("1 recording failed the check");

    let first_format = repository().join("tests/fixtures/recording-v1.lanner");
    assert_has(&replay(&first_format, &[]).assert_success().stdout, ": compiled (");
    replay(&first_format, &["--check"]).assert_status(70).assert_says("nothing was checked");
}

#[test]
fn recordings_for_several_vms_replay_in_one_process() {
    let folder = scratch();
    let other = edited("total", folder.path().join("other"), |json| json["target"]["config"]["int_base"] = 24.into());
    let own = recording("total");
    let output = run(lanner().args(["replay", "--threads", "1"]).args([&own, &other, &own]));
    assert_has(&output.assert_success().stdout, "3 recordings: 2 same as installed, 1 not as installed");
}

#[test]
fn a_recording_knows_its_outcome_and_cost() {
    let endings =
        files_below(recordings()).into_iter().map(|it| (json_of(&recordings().join(&it))["ending"].take(), it));
    let (deoptimized, kept): (Vec<_>, Vec<_>) = endings.partition(|(ending, _)| ending["deoptimized"] == true);
    assert!(deoptimized.iter().any(|(_, file)| file.to_str().unwrap().contains("surprised")), "{deoptimized:?}");
    assert!(kept.iter().any(|(_, file)| file.to_str().unwrap().contains("tiny")), "{kept:?}");
    for (ending, _) in &kept {
        assert!(ending["decline"].is_null() && ending["code_bytes"].as_u64() > Some(0), "{ending}");
        assert!(ending["compile_cpu_ms"].as_f64() > Some(0.0), "{ending}");
    }
}

#[test]
fn a_crash_of_llvm_leaves_a_recording() {
    let folder = scratch();
    record(folder.path(), &["--fault", "worker-kill=Explained.tiny"]).assert_success().assert_says("crashed");
    let path = recording_in(folder.path(), "tiny");
    assert_has(json_of(&path)["ending"]["decline"].as_str().unwrap(), "LLVM's process ended");
    assert_has(&replay(&path, &[]).assert_success().stdout, ": compiled (");
}

#[test]
fn a_crash_in_a_replay_costs_one_recording() {
    let folder = scratch();
    let broken = edited("tiny", folder.path().join("broken"), |json| {
        json["target"]["config"]["code_alignment"] = 0.into();
    });
    let output = run(lanner().args(["replay", "--threads", "1"]).args([broken, recording("tiny")]));
    output.assert_status(70).assert_says("the compiler crashed on 1 recording");
    assert_has(&output.stdout, "2 recordings: 1 same as installed, 1 crashed");
}

#[test]
fn each_stage_can_be_emitted() {
    let emit = |words: &[&str]| {
        replay(&recording("caller"), &[&["--emit"], words].concat()).assert_success().assert_silent().stdout.clone()
    };
    assert_has(&emit(&["ir", "--stage", "parsed"]), "; Explained.small");
    assert!(!emit(&["ir"]).contains("; Explained.small"));
    assert_has(&emit(&["ir", "--disable-pass", "inline"]), "; Explained.small");
    assert_has(&emit(&["ir", "--stage", "all"]), "; Explained.caller(I)I: inline\nb0(");
    assert!(!emit(&["llvm"]).contains("!dbg") && !emit(&["llvm"]).contains("gc.statepoint"));
    assert_has(&emit(&["llvm", "--stage", "final"]), "gc.statepoint");
    // Only the patcher writes these.
    let assembly = emit(&["asm"]);
    assert_has(&assembly, "call Explained.excluded");
    assert_has(&assembly, "verified entry");
    assert!(!assembly.contains(".byte"), "{assembly}");
    replay(&recording("caller"), &["--emit", "llvm", "--stage", "inline"]).assert_status(2).assert_says("lowered");
}
