//! The compiler and its pipes are no burden on the application.

use std::time::{Duration, Instant};

use crate::common::*;
use crate::host::*;

#[test]
fn descriptors_that_the_application_closes_and_reuses_are_left_alone() {
    let folder = scratch();
    let mut jvm = start(&program("CloseFds").jvm(["--enable-native-access=ALL-UNNAMED"]).args([folder.path()]));
    await_takeover(&jvm);
    let first_compiler = compilers_of(jvm.pid())[0];
    jvm.write(".");
    jvm.wait_for("closed");
    wait_until("the compiler has ended", || !is_running(first_compiler));
    await_takeover(&jvm);
    jvm.finish().assert_success().assert_silent().assert_prints("ready\nclosed\ndone\n");
}

#[test]
fn a_stopped_compiler_does_not_hold_up_the_exit() {
    let jvm = start(&program("Work"));
    await_takeover(&jvm);
    let compiler = compilers_of(jvm.pid())[0];
    signal(compiler, libc::SIGSTOP);
    let asked = Instant::now();
    jvm.stop_with(libc::SIGTERM).assert_status(128 + libc::SIGTERM).assert_silent();
    // The agent waits for 2 s, where its patience with a compilation is 105 s.
    assert!(asked.elapsed() < Duration::from_secs(50));
    wait_until("the compiler has ended", || !is_running(compiler));
}
