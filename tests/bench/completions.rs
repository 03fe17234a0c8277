//! `lanner completions`.

use crate::common::*;

/// What bash offers for the last word.
fn offers(words: &[&str]) -> Vec<String> {
    let script = r#"source <("$0" completions bash)
        COMP_WORDS=(lanner "$@") COMP_CWORD=$#
        _lanner lanner "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
        echo "${COMPREPLY[@]}""#;
    let output = run(command("bash").args(["-c", script, env!("CARGO_BIN_EXE_lanner")]).args(words));
    output.assert_success().assert_silent().stdout.split_whitespace().map(Into::into).collect()
}

#[test]
fn bash_completes_commands_options_and_values() {
    assert_eq!(offers(&["be"]), ["bench"]);
    assert_eq!(offers(&["bench", "--hi"]), ["--higher-is-better"]);
    assert_eq!(offers(&["run", "--tier", "rep"]), ["replace-c2"]);
}

#[test]
fn no_shell_offers_what_is_internal() {
    for shell in ["bash", "zsh", "fish", "elvish", "powershell"] {
        let output = run(lanner().args(["completions", shell]));
        let script = &output.assert_success().stdout;
        assert!(script.contains("higher-is-better"), "{output}");
        assert!(
            !script.contains("compile-for") && !script.contains("Internal") && !script.contains("--fault"),
            "{output}"
        );
    }
}
