//! Whatever changes between two runs, the result is right, the miss says why, and the other entries still hit.

use std::fs;

use crate::common::*;
use crate::shop::*;

fn edited(old: &str, new: &str) -> Stats {
    let (cache, folder) = (Private::warm(), scratch());
    let source = fs::read_to_string(repository().join(FOLDER).join("Shop.java")).unwrap();
    assert!(source.contains(old));
    fs::write(folder.path().join("Shop.java"), source.replace(old, new)).unwrap();
    run(command(jdk_tool("javac")).args(["-J-XX:TieredStopAtLevel=1", "-g"]).arg(folder.path().join("Shop.java")))
        .assert_success();
    cache.run(shop_in(folder.path(), "hot").jvm(["-Xbatch"]))
}

#[track_caller]
fn assert_reason(stats: &Stats, method: &str, text: &str) {
    let reason = stats.of(&format!("Shop.{method}")).next().unwrap().cache_miss_reason.clone().unwrap();
    assert!(reason.contains(text), "{reason}");
}

#[test]
fn an_inlined_body() {
    let stats = edited("return x * 3;", "return x * 4;");
    assert_fates(&stats, "hit", &[("inlines", "bytecode")]);
    assert_reason(&stats, "inlines", "Shop.tax");
}

#[test]
fn a_superclass_s_fields() {
    let stats = edited("int id = 1;", "int id = 1, more = 2;");
    assert_fates(&stats, "hit", &[("reads", "layout")]);
    assert_reason(&stats, "reads", "Shop$Base has another size");
}

#[test]
fn a_static_final_until_it_is_no_longer_folded() {
    let cache = Private::warm();
    let with = |rate| cache.run(shop("hot").jvm([format!("-Drate={rate}")]));
    let stats = with(4);
    assert_fates(&stats, "hit", &[("folds", "constant")]);
    assert_reason(&stats, "folds", "Shop.RATE");
    assert_fates(&with(3), "hit", &[]);
    assert_fates(&with(5), "hit", &[("folds", "constant")]);
    assert_fates(&with(6), "hit", &[]);
}

#[test]
fn a_new_subclass() {
    let stats = Private::warm().run(shop("hot").jvm(["-Dsubclass=true"]));
    assert_fates(&stats, "hit", &[("dispatches", "hierarchy")]);
}

#[test]
fn the_loader_of_a_class_with_the_same_name() {
    let stats = Private::warm().run(shop("hot").jvm(["-Dloader=true"]));
    assert_fates(&stats, "hit", &[("plugs", "loader")]);
    assert_reason(&stats, "plugs", "Shop$Plugin has another class loader");
}

#[test]
fn the_collector_and_the_processor() {
    let cache = Private::warm();
    let stats = cache.run(shop("hot").jvm(["-XX:-UseSerialGC", "-XX:+UseG1GC"]));
    assert_fates(&stats, "collector", &[]);
    assert_reason(&stats, "reads", "was Serial, and is G1");
    assert_fates(&cache.run(shop("hot")), "hit", &[]);

    let cache = Private::warm();
    assert_fates(&cache.run(shop("hot").jvm(["-XX:UseAVX=0"])), "cpu", &[]);
    // One baseline serves both processors.
    let baseline = shop("hot sums").options(["--cpu=x86-64-v2"]);
    assert_fates(&cache.run(baseline.clone()), "cpu", &[]);
    let stats = cache.run(baseline.jvm(["-XX:UseAVX=1"]));
    assert_fates(&stats, "hit", &[]);
    assert_reason(&stats, "sums", "this JVM has no StubRoutines::_updateBytesAdler32");
}
