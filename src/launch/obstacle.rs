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
    lanner_conditions::check_options(jvm, tier == Tier::ReplaceC2)?;
    if tier == Tier::ReplaceC2 { check_uses_no_archive(jvm) } else { Ok(()) }
}

/// The options that replace C2 make the JVM reject an archive, which only leaving them out can prevent.
fn check_uses_no_archive(jvm: &JvmOptions) -> Result<()> {
    ensure!(
        jvm.after("-Xshare:").last() == Some("off") || !jvm.is_set("SharedArchiveFile"),
        "-XX:SharedArchiveFile names a class archive, which the JVM would reject with Lanner in place of C2"
    );
    ensure!(
        jvm.value("AOTMode") == Some("off") || !(jvm.is_set("AOTCache") || jvm.is_set("AOTMode")),
        "the JVM would reject its AOT cache with Lanner in place of C2"
    );
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::launch::jvm_options::tests::parse;

    #[test]
    fn an_archive_in_use_is_an_obstacle_only_in_place_of_c2() {
        for (option, off) in [("-XX:AOTCache=a.aot", "-XX:AOTMode=off"), ("-XX:SharedArchiveFile=a.jsa", "-Xshare:off")]
        {
            assert!(check_options(&parse(&[option]), Tier::AboveC2).is_ok(), "{option}");
            assert!(check_options(&parse(&[option]), Tier::ReplaceC2).is_err(), "{option}");
            assert!(check_options(&parse(&[option, off]), Tier::ReplaceC2).is_ok(), "{option}");
        }
    }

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
