//! What a second run gains, and what it remembers.

use std::fs;
use std::path::Path;

use crate::common::*;
use crate::shop::*;

#[test]
fn code_arrives_before_it_is_hot_and_only_once_its_paths_have_run() {
    let (cache, folder) = (Private::warm(), scratch());
    let [stats, loaded] = ["stats.json", "loaded"].map(|it| folder.path().join(it));
    let program = shop_at_large("unrelated early once late hot");
    let logged = program.clone().cached(&cache.path()).jvm([format!("-Xlog:class+load:file={}", loaded.display())]);
    let mut jvm = Running::start(&mut logged.lanner_command(&stats));
    jvm.wait_for("waiting early");
    wait_until("one entry is in use", || fates(&Stats::read(&stats), "unrelated") == ["hit"]);
    assert_eq!(Stats::read(&stats).of("Shop.dispatches").count(), 0);
    let loaded = fs::read_to_string(loaded).unwrap();
    assert!(loaded.contains(" Shop ") && !loaded.contains("Shop$Item") && !loaded.contains("Shop$Plugin"));

    jvm.write("\n");
    wait_until("all are in use", || Stats::read(&stats).cache_hits == METHODS.len());
    jvm.finish().assert_success().assert_prints(&interpreted(&program)).assert_silent();
    assert_eq!(Stats::read(&stats).cache, "warm");
    assert_fates(&Stats::read(&stats), "hit", &[]);
}

#[test]
fn code_that_deoptimized_is_replaced_for_good() {
    let cache = Private::warm();
    assert_eq!(fates(&cache.run(shop("hot surprise")), "guesses"), ["hit", "deoptimized"]);
    let stats = cache.run(shop("hot surprise"));
    assert_eq!((fates(&stats, "guesses"), stats.deoptimized), (vec!["hit".into()], 0));
}

#[test]
fn code_that_crashed_a_jvm_is_not_used_again() {
    let cache = Private::cold();
    let report = format!("-XX:ErrorFile={}/crash-%p.log", cache.0.path().display());
    let program = shop("crash").cached(&cache.path());
    let program = program.jvm([&report, "-XX:-CreateCoredumpOnCrash", "--enable-native-access=ALL-UNNAMED"]);
    for (crashes, fate, outcome) in
        [(1, "no_entry", Outcome::Compiled), (2, "crashed", Outcome::Compiled), (2, "crashed", Outcome::Declined)]
    {
        let stats = cache.0.path().join("stats.json");
        let mut jvm = Running::start(&mut program.lanner_command(&stats));
        let mut compilers = Vec::new();
        wait_until("the compiler runs", || {
            compilers = compilers_of(jvm.pid());
            compilers.iter().any(|&it| fs::read_dir(format!("/proc/{it}/task")).is_ok_and(|it| it.count() > 1))
        });
        jvm.wait_for("A fatal error");
        assert!(!jvm.finish().status.success());
        // It outlives the JVM, to read the report.
        wait_until("the compiler has ended", || !compilers.iter().any(|&it| is_running(it)));
        let stats = Stats::read(&stats);
        assert!(fates(&stats, "peek") == [fate] && stats.has("Shop.peek", outcome), "{stats:?}");
        assert_eq!(run(&mut cache.command("list")).stdout.matches("[crashed]").count(), crashes);
    }
}

#[test]
fn the_list_shows_records_and_relocations_and_prune_empties_it() {
    let cache = Private::warm();
    let list = run(&mut cache.command("list --records Shop.closes")).assert_success().stdout.clone();
    for text in [
        "Shop/replace-c2:",
        "the collector: Serial",
        "bytecode of Shop.closes(I)I",
        "class Shop$$Lambda/",
        "relocations:",
        "\n1 entries",
    ] {
        assert!(list.contains(text), "no {text:?} in {list}");
    }
    run(&mut cache.command("verify")).assert_success().assert_prints("8 good, 0 damaged, 0 from other builds\n");
    run(&mut cache.command("prune --all")).assert_success().assert_prints("8 entries removed, 0.0 MB left\n");
    run(&mut cache.command("list")).assert_prints("0 entries, 0.0 MB\n");
}

fn takeovers(stats: &Path) -> Vec<serde_json::Value> {
    let stats: serde_json::Value = serde_json::from_slice(&fs::read(stats).unwrap_or_default()).unwrap_or_default();
    let all = stats["takeovers"].as_array().cloned().unwrap_or_default();
    all.into_iter().filter(|it| it["name"].as_str().unwrap().starts_with("Service.dot")).collect()
}

#[test]
fn above_c2_what_was_kept_returns_early_and_is_judged_again_and_what_was_given_back_waits_for_a_trial() {
    let cache = Private::cold();
    let service = Program::new("tests/programs/above", "Service").cached(&cache.path());
    let commands = ["quiet", "dontinline,Service::dot", "exclude,Service::main"];
    let service = service.jvm(commands.map(|it| format!("-XX:CompileCommand={it}")));
    let until = |start_after: &str, states: &[&str]| {
        let stats = cache.0.path().join("stats.json");
        drop(fs::remove_file(&stats));
        let options = ["--tier=above-c2", "--strict", "--cpu-budget=100", "--only=Service.dot", start_after];
        let jvm = Running::start(&mut service.clone().options(options).lanner_command(&stats));
        wait_until("it is settled", || {
            takeovers(&stats).iter().any(|it| states.iter().any(|state| it["state"] == *state))
        });
        jvm.finish().assert_success().assert_prints("ready\ndone\n").assert_silent();
        (Stats::read(&stats), takeovers(&stats).pop().unwrap()["reasons"].to_string())
    };
    assert_eq!(until("--start-after=0", &["kept"]).0.cache, "cold");
    let (stats, reasons) = until("--start-after=8", &["unverified"]);
    assert!(stats.cache_hits == 1 && stats.compiled == 1 && reasons.contains("in an earlier run"), "{stats}{reasons}");
    let (stats, reasons) = until("--start-after=2", &["kept"]);
    assert!(stats.cache_hits == 1 && reasons.contains("with it the application runs"), "{stats}{reasons}");

    let namespace = cache.path().join("code/Service/above-c2");
    for mark in files_below(&namespace).iter().filter(|it| it.extension().is_some_and(|it| it == "kept")) {
        fs::rename(namespace.join(mark), namespace.join(mark).with_extension("given_back")).unwrap();
    }
    let (stats, reasons) = until("--start-after=2", &["on_trial", "kept"]);
    assert!(stats.compiled == 1 && !reasons.contains("in an earlier run"), "{stats}{reasons}");
}

#[test]
fn each_concurrent_collector_has_entries_of_its_own() {
    let cache = Private::warm();
    for collector in Concurrent::ALL {
        let program = shop("hot").jvm(["-XX:-UseSerialGC"]).jvm(collector.busy());
        assert_eq!(cache.run(program.clone()).cache_hits, 0, "{collector:?}");
        assert_fates(&cache.run(program), "hit", &[]);
    }
}
