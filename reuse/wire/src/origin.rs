//! What an entry depends on besides the program. A client and its server must derive the same context from it.

use lanner_cache::{Cause, Context, Miss};
use lanner_driver::{Settings, Target, exact_build};
use lanner_protocol::JvmIdentity;
use serde::{Deserialize, Serialize};

/// After `-XX:Compile`, these start the options that say only when to compile, or what to print.
const HARMLESS_OPTIONS: [&str; 3] = ["Threshold", "Command=quiet", "Command=BackgroundCompilation,"];

/// Every context starts with this part.
fn build_context() -> Context {
    Context::default().with(Cause::LannerBuild, "Lanner's build", exact_build())
}

/// Checks that this build can read the rest of an entry.
pub fn check_build(context: &Context) -> Result<(), Miss> {
    let first_part = Context(context.0.iter().take(1).cloned().collect());
    first_part.check(&build_context())
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Origin {
    jdk: String,
    /// The JVM's options that direct its compilers.
    directives: Vec<String>,
    stress_modes: Vec<String>,
}

fn shapes_code(jvm_option: &str) -> bool {
    let Some(rest) = jvm_option.strip_prefix("-XX:Compile") else { return false };
    !HARMLESS_OPTIONS.iter().any(|start| rest.starts_with(start))
}

impl Origin {
    pub fn new(jvm: &JvmIdentity, stress_modes: Vec<String>) -> Origin {
        let directives = jvm.options.iter().filter(|option| shapes_code(option)).cloned().collect();
        Origin { jdk: jvm.jdk.clone(), directives, stress_modes }
    }

    pub fn context(&self, Target { config, machine }: &Target, settings: &Settings) -> Context {
        // These only choose among right compilations of one method.
        let mut settings = settings.clone();
        settings.switches.unfolded.clear();
        settings.switches.distrust_call_sites = false;
        settings.switches.is_minor_root = false;
        settings.switches.is_major_root = false;
        settings.switches.is_instrumented = false;
        settings.switches.explored = None;

        let vm_flags = (config.contract(), &self.directives);
        build_context()
            .with(Cause::Jdk, "the JDK", &self.jdk)
            .with(Cause::Collector, "the collector", <&str>::from(config.collector()))
            .with(Cause::Cpu, "the processor", &machine.cpu)
            .with_digest(Cause::Cpu, "the digest of the processor's features", machine)
            .with_digest(Cause::VmFlags, "the digest of the VM's flags and layout", &vm_flags)
            .with_digest(Cause::Options, "the digest of Lanner's options", &(settings, &self.stress_modes))
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use lanner_driver::Recording;

    use super::*;

    #[test]
    fn a_minor_root_has_less_inlined_and_still_shares_its_entries() {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../snapshots/recordings/dispatch.lanner");
        let origin = Origin::new(&JvmIdentity::default(), Vec::new());
        let compile = |inline_scale, is_minor_root| {
            let mut recording = Recording::load(&path).unwrap();
            recording.settings.switches.inline_scale = Some(inline_scale);
            recording.settings.switches.is_minor_root = is_minor_root;
            let inlined = recording.optimize(|_, _, _| ()).unwrap().inlined.len();
            (inlined, origin.context(&recording.target, &recording.settings))
        };
        // The sample is small, so only a small budget limits it.
        let pairs = [0.005, 0.01, 0.02, 0.04, 0.08].map(|scale| (compile(scale, true), compile(scale, false)));
        assert!(pairs.iter().any(|(minor, major)| minor.0 < major.0));
        assert!(pairs.iter().all(|(minor, major)| minor.1 == major.1));
    }
}
