//! A bucket that is slow, falls silent for a while, or lacks a call.

use std::fs;
use std::process::Command;
use std::time::Duration;

use tempfile::TempDir;

use crate::common::*;
use crate::mock_s3::MockS3;
use crate::server::Server;
use crate::shop::*;

struct Bucket {
    store: MockS3,
    folder: TempDir,
}

impl Bucket {
    /// It holds one entry for each of the shop's methods, which makes four pages.
    fn filled() -> Bucket {
        let bucket = Bucket { store: MockS3::start(), folder: scratch() };
        fs::write(bucket.folder.path().join("key"), "the secret of this test").unwrap();
        let server = bucket.replica();
        assert_fates(&server.serve(&server.client("hot")), "no_entry", &[]);
        server.process.stop_with(libc::SIGTERM).assert_success();
        assert_eq!(bucket.store.state().files.len(), METHODS.len());
        bucket
    }

    fn add_to<'a>(&self, command: &'a mut Command) -> &'a mut Command {
        command.args(["--cache=s3://shared/fleet", "--cache-key"]).arg(self.folder.path().join("key"));
        use_s3_at(command, &self.store.address)
    }

    fn replica(&self) -> Server {
        Server::start(|command| self.add_to(command))
    }
}

#[test]
fn each_page_of_a_listing_has_its_own_deadline() {
    let bucket = Bucket::filled();
    bucket.store.state().page_delay = Duration::from_secs(1);
    let server = bucket.replica();
    assert_fates(&server.serve(&server.client("hot")), "hit", &[]);
    assert!(!server.process.read("stderr").contains("cannot use the bucket"));
}

#[test]
fn entries_are_found_soon_after_a_listing_has_timed_out() {
    let bucket = Bucket::filled();
    bucket.store.state().page_delay = Duration::from_secs(3600);
    let mut server = bucket.replica();
    // This client needs none of the other seven entries, so the server does not make them again.
    assert_eq!(fates(&server.serve(&server.client("unrelated")), "unrelated"), ["no_entry"]);
    server.process.wait_for_error("it does not answer");

    bucket.store.state().page_delay = Duration::ZERO;
    // The server leaves a failed bucket alone for 10 s, and keeps a failed listing for 1 s more.
    std::thread::sleep(Duration::from_secs(12));
    assert_fates(&server.serve(&server.client("hot")), "hit", &[]);
}

#[test]
fn pruning_needs_no_bulk_delete() {
    let bucket = Bucket::filled();
    let pruned = run(bucket.add_to(lanner().args(["cache", "prune", "--all"])));
    assert!(pruned.assert_success().assert_silent().stdout.starts_with("8 entries removed"), "{pruned}");
    assert!(bucket.store.state().files.is_empty());
}

/// The commands here are only inspected, and never run.
#[test]
fn a_test_cannot_name_a_bucket_without_a_key_and_a_local_endpoint() {
    let store = MockS3::start();
    let mut by_argument = lanner();
    by_argument.arg("--cache=s3://shared");
    let mut by_variable = lanner();
    by_variable.env("LANNER_CACHE", "s3://shared");
    for mut command in [by_argument, by_variable] {
        assert!(check_bucket_is_local(&command).unwrap_err().contains("use_s3_at"));
        assert_eq!(check_bucket_is_local(use_s3_at(&mut command, &store.address)), Ok(()));
        assert!(
            check_bucket_is_local(command.env_clear().arg("s3://shared")).unwrap_err().contains("AWS_ACCESS_KEY_ID")
        );
    }
}

#[test]
#[should_panic(expected = "a test that names a bucket must set")]
fn such_a_command_is_not_started() {
    run(Command::new("true").arg("s3://shared"));
}
