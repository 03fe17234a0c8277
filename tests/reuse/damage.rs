//! No accident to the cache loses a good entry or runs a bad one.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use crate::common::*;
use crate::shop::*;

#[test]
fn truncated_flipped_and_swapped_entries_are_compiled_again() {
    let cache = Private::warm();
    let [cut, flipped, swapped, other] = ["inlines", "reads", "folds", "guesses"].map(|it| cache.entry_of(it));
    let mut bytes = fs::read(&flipped).unwrap();
    *bytes.last_mut().unwrap() ^= 4;
    fs::write(&flipped, bytes).unwrap();
    fs::write(&cut, &fs::read(&cut).unwrap()[..200]).unwrap();
    fs::copy(other, swapped).unwrap();
    let verified = run(&mut cache.command("verify"));
    assert!(verified.assert_status(70).stdout.ends_with("5 good, 3 damaged, 0 from other builds\n"), "{verified}");

    assert_fates(&cache.run(shop("hot")), "hit", &["inlines", "reads", "folds"].map(|it| (it, "damaged")));
    assert!(run(&mut cache.command("prune")).assert_success().stdout.starts_with("3 entries removed"));
    assert_fates(&cache.run(shop("hot")), "hit", &[]);
}

#[test]
fn a_full_disk_and_a_read_only_one_are_still_read() {
    for spoil in ["cat /dev/zero >$0/filler 2>/dev/null", "mount -o remount,ro $0"] {
        let (warm, disk) = (Private::warm(), scratch());
        let stats = warm.0.path().join("stats.json");
        let program = shop("hot").jvm(["-Drate=4"]);
        let inner = program.clone().cached(disk.path()).lanner_command(&stats);
        let script = format!(
            "mount -t tmpfs -o size=256k,mode=700 none $0 && cp -a {}/code $0 && {{ {spoil}; \"$@\" && find $0/code -type f | wc -l; }}",
            warm.path().display()
        );
        let mut mounted = command("unshare");
        mounted
            .args(["--map-root-user", "--mount", "sh", "-c", &script])
            .arg(disk.path())
            .env_remove("LANNER_NO_CACHE");
        let output = run(mounted.arg(inner.get_program()).args(inner.get_args()));
        output.assert_success().assert_prints(&(interpreted(&program) + "8\n")).assert_silent();
        assert_fates(&Stats::read(&stats), "hit", &[("folds", "constant")]);
    }
}

/// A limit on the size of its files kills the compiler inside the write, where `kill -9` could only hit by luck.
#[test]
fn a_write_that_is_cut_short_leaves_no_entry() {
    let cache = Private::warm();
    let program = shop("unrelated limit hot").jvm(["-Drate=4"]);
    let mut lanner = lanner();
    lanner.env_remove("LANNER_NO_CACHE").args(["run", "--only=Shop.folds", "--cache"]).arg(cache.path());
    let mut jvm = Running::start(lanner.arg(jdk_tool("java")).args(program.java_arguments()));
    jvm.wait_for("waiting limit");
    let compiler = compilers_of(jvm.pid())[0] as i32;
    let limit = libc::rlimit { rlim_cur: 100, rlim_max: 100 };
    // SAFETY: `limit` is valid for the read, and nothing is written back.
    assert_eq!(unsafe { libc::prlimit(compiler, libc::RLIMIT_FSIZE, &limit, std::ptr::null_mut()) }, 0);
    jvm.finish().assert_success().assert_prints(&interpreted(&program));

    let sizes = files_below(&cache.path()).into_iter().map(|it| fs::metadata(cache.path().join(it)).unwrap().len());
    assert_eq!(sizes.filter(|&it| it == 100).count(), 0, "a part of an entry is left");
    run(&mut cache.command("verify")).assert_success().assert_prints("8 good, 0 damaged, 0 from other builds\n");
    assert_fates(&cache.run(shop("hot").jvm(["-Drate=4"])), "hit", &[("folds", "constant")]);
}

#[test]
fn eight_jvms_share_one_folder() {
    let (cache, expected) = (Private::cold(), interpreted(&shop("hot end")));
    let stats = cache.0.path().join("%p.json");
    let jvms = [(); 8].map(|()| Running::start(&mut shop("hot end").cached(&cache.path()).lanner_command(&stats)));
    for mut jvm in jvms {
        let stats = cache.0.path().join(format!("{}.json", jvm.pid()));
        jvm.wait_for("waiting end");
        wait_until("all is compiled", || Stats::read(&stats).compiled == METHODS.len());
        jvm.finish().assert_success().assert_prints(&expected).assert_silent();
    }
    run(&mut cache.command("verify")).assert_success();
    assert_fates(&cache.run(shop("hot")), "hit", &[]);
}

#[test]
fn a_cache_that_others_can_write_is_refused() {
    let cache = Private::warm();
    fs::set_permissions(cache.path(), PermissionsExt::from_mode(0o777)).unwrap();
    run(&mut cache.command("list")).assert_status(2).assert_says("others can write it");
    let program = Program::new(FOLDER, "Shop").args(["unrelated"]).jvm(["-Xbatch"]).options(["--only=Shop.unrelated"]);
    let (output, stats) = program.cached(&cache.path()).on_lanner();
    output.assert_success().assert_says("others can write it");
    assert_eq!((&*stats.cache, fates(&stats, "unrelated")), ("off", vec!["compiled".into()]));
}
