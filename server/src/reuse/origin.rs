//! What an entry depends on besides the program. A client and its server must come to the same.

use lanner_cache::{Cause, Context, Miss};
use lanner_optimizer::Switches;
use lanner_protocol::JvmIdentity;
use serde::{Deserialize, Serialize};

use crate::pipeline::Settings;
use crate::{BUILD, Options, Target};

const BUILD_LABEL: &str = "Lanner's build";
/// After `-XX:Compile`: the options that say only when to compile, or what to print.
const HARMLESS: [&str; 3] = ["Threshold", "Command=quiet", "Command=BackgroundCompilation,"];

/// Unlike the commit, it tells apart builds of changed sources.
pub fn exact_build() -> String {
    format!("{BUILD}+{}", env!("LANNER_SOURCES"))
}

/// Whether this build can read the rest of an entry.
pub fn check_build(context: &Context) -> Result<(), Miss> {
    let first = Context(context.0.iter().take(1).cloned().collect());
    first.check(&Context::default().with(Cause::LannerBuild, BUILD_LABEL, exact_build()))
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Origin {
    jdk: String,
    directives: Vec<String>,
    stress: Vec<String>,
}

impl Origin {
    pub fn new(jvm: &JvmIdentity, options: &Options) -> Origin {
        let shapes_code = |it: &&String| {
            it.strip_prefix("-XX:Compile").is_some_and(|rest| !HARMLESS.iter().any(|start| rest.starts_with(start)))
        };
        let directives = jvm.options.iter().filter(shapes_code).cloned().collect();
        Origin { jdk: jvm.jdk.clone(), directives, stress: options.stress.iter().map(ToString::to_string).collect() }
    }

    pub fn context(&self, Target { config, machine }: &Target, settings: &Settings) -> Context {
        // These only choose among right compilations, for one method.
        let switches = Switches { unfolded: Vec::new(), distrust_call_sites: false, ..settings.switches.clone() };
        Context::default()
            .with(Cause::LannerBuild, BUILD_LABEL, exact_build())
            .with(Cause::Jdk, "the JDK", &self.jdk)
            .with(Cause::Collector, "the collector", config.collector())
            .with(Cause::Cpu, "the processor", &machine.cpu)
            .with_digest(Cause::Cpu, "the digest of the processor's features", machine)
            .with_digest(
                Cause::VmFlags,
                "the digest of the VM's flags and layout",
                &(config.contract(), &self.directives),
            )
            .with_digest(
                Cause::Options,
                "the digest of Lanner's options",
                &(Settings { switches, ..settings.clone() }, &self.stress),
            )
    }
}
