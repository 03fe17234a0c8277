//! Where Lanner cannot work, as far as that can be known before launch. The starter checks again inside the JVM.

use std::env::consts::{ARCH, OS};

use anyhow::{Result, ensure};
use lanner_conditions::JvmOptions;
use lanner_session::Tier;

use crate::launch::jdk::Jdk;

pub fn check_platform() -> Result<()> {
    ensure!((OS, ARCH) == ("linux", "x86_64"), "this is {OS} on {ARCH}, and Lanner needs Linux on x86-64");
    Ok(())
}

pub fn check_jdk(jdk: &Jdk) -> Result<()> {
    lanner_conditions::check_version(jdk.version)?;
    ensure!(jdk.is_hotspot, "this JVM is not HotSpot's server VM");
    lanner_conditions::check_modules(&jdk.modules)
}

pub fn check_options(jvm: &JvmOptions, tier: Tier) -> Result<()> {
    lanner_conditions::check_options(jvm, tier == Tier::ReplaceC2)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_jdk_must_be_a_hotspot_25_with_jvmci() {
        let check = |version, is_hotspot, module: &str| {
            check_jdk(&Jdk { version, is_hotspot, modules: vec![module.into()] }).map_err(|error| error.to_string())
        };
        assert_eq!(check(25, true, "jdk.internal.vm.ci"), Ok(()));
        assert!(check(26, true, "jdk.internal.vm.ci").unwrap_err().contains("JDK 26"));
        assert!(check(25, false, "jdk.internal.vm.ci").unwrap_err().contains("HotSpot"));
        assert!(check(25, true, "java.base").unwrap_err().contains("jdk.internal.vm.ci"));
    }
}
