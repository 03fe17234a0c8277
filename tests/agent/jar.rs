//! The JVM never loads a jar that another user could replace.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use crate::common::*;

#[test]
fn an_open_cache_or_parent_is_passed_over_and_lanner_still_compiles() {
    for open_folder in ["home/lanner", "home"] {
        let root = private_folder();
        let home = root.path().join("home");
        let variables = [("XDG_CACHE_HOME", home.as_path()), ("TMPDIR", root.path())];
        let is_in_cache = || {
            let mut command = lanner();
            command.envs(variables).arg("run").arg(jdk_tool("java")).args(["-Xlog:class+load", "--version"]);
            run(&mut command).assert_success().assert_silent().stdout.contains(home.to_str().unwrap())
        };
        assert!(is_in_cache());
        fs::set_permissions(root.path().join(open_folder), Permissions::from_mode(0o777)).unwrap();
        assert!(!is_in_cache(), "{open_folder}");

        let stats = root.path().join("stats.json");
        let program = Program::new("tests/programs/launcher", "app.Hot").jvm(["-Xbatch"]);
        let program = program.options(["--only=app.Hot"]).jvm(["-Xlog:class+load"]);
        let output = run(program.lanner_command(&stats).envs(variables));
        let log = &output.assert_success().assert_silent().stdout;
        let loaded = log.lines().find(|line| line.contains("lanner.agent.Agent source:")).unwrap();
        assert!(loaded.contains(&format!("{}/lanner-", root.path().display())), "{loaded}");
        assert_compiled(&Stats::read(&stats), "app.Hot.first");
    }
}
