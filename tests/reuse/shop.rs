//! The program under test, and a cache for it.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use tempfile::TempDir;

use crate::common::*;

pub const FOLDER: &str = "tests/programs/cache";
pub const METHODS: [&str; 8] = ["inlines", "reads", "folds", "dispatches", "plugs", "closes", "guesses", "unrelated"];
const DRIVERS: [&str; 4] = ["quiet", "exclude,Shop::all", "exclude,Shop::step", "exclude,Shop::main"];

pub fn shop_in(classes: &Path, steps: &str) -> Program {
    let only = METHODS.iter().chain(&["peek", "sums"]).map(|it| format!("--only=Shop.{it}"));
    let program = Program::from_classes(classes, "Shop").options(only).args(steps.split(' '));
    program.jvm(DRIVERS.map(|it| format!("-XX:CompileCommand={it}"))).jvm(["-XX:+UseSerialGC", "-Xmx128m"])
}

/// HotSpot compiles in the background, as it does for users.
pub fn shop_at_large(steps: &str) -> Program {
    shop_in(&classes(FOLDER), steps)
}

pub fn shop(steps: &str) -> Program {
    shop_at_large(steps).jvm(["-Xbatch"])
}

pub fn interpreted(program: &Program) -> String {
    program.clone().jvm(["-Xint"]).on_plain_jvm().assert_success().stdout.clone()
}

/// Runs it, and checks its result.
#[track_caller]
pub fn checked(program: &Program) -> Stats {
    let (output, stats) = program.on_lanner();
    output.assert_success().assert_prints(&interpreted(program)).assert_silent();
    stats
}

/// The cause of each miss, `hit`, or `compiled` if no cache was asked.
pub fn fates(stats: &Stats, method: &str) -> Vec<String> {
    let fate = |it: &Compilation| match (&it.cache_miss, &*it.source) {
        (Some(cause), _) => cause.clone(),
        (None, "cache") => "hit".into(),
        (None, _) => "compiled".into(),
    };
    stats.of(&format!("Shop.{method}")).map(fate).collect()
}

/// `odd` gives the fates of the methods that differ.
#[track_caller]
pub fn assert_fates(stats: &Stats, usual: &str, odd: &[(&str, &str)]) {
    for method in METHODS {
        let expected = odd.iter().find(|it| it.0 == method).map_or(usual, |it| it.1);
        assert_compiled(stats, &format!("Shop.{method}"));
        assert_eq!(
            fates(stats, method),
            [expected],
            "{method}: {:#?}",
            stats.of(&format!("Shop.{method}")).collect::<Vec<_>>()
        );
    }
}

pub struct Private(pub TempDir);

impl Private {
    pub fn cold() -> Private {
        Private(scratch())
    }

    /// A copy of what one `hot` run leaves.
    pub fn warm() -> Private {
        static FIRST: LazyLock<PathBuf> = LazyLock::new(|| {
            let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join("warm-cache");
            drop(std::fs::remove_dir_all(&path));
            let stats = checked(&shop("hot").cached(&path));
            assert_eq!(stats.cache, "cold");
            assert_fates(&stats, "no_entry", &[]);
            path
        });
        let copy = Private::cold();
        run(command("cp").arg("-a").arg(&*FIRST).arg(copy.path())).assert_success();
        copy
    }

    pub fn path(&self) -> PathBuf {
        self.0.path().join("cache")
    }

    #[track_caller]
    pub fn run(&self, program: Program) -> Stats {
        checked(&program.cached(&self.path()))
    }

    pub fn command(&self, words: &str) -> Command {
        let mut command = lanner();
        command.arg("cache").args(words.split(' ')).arg("--cache").arg(self.path());
        command
    }

    pub fn entry_of(&self, method: &str) -> PathBuf {
        let list = run(&mut self.command(&format!("list --json Shop.{method}")));
        let rows: serde_json::Value = serde_json::from_str(&list.assert_success().stdout).unwrap();
        self.path().join(rows[0]["path"].as_str().unwrap())
    }
}
