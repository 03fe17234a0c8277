//! The JDKs and options with which Lanner cannot work.

use anyhow::{Result, bail, ensure};

use crate::{COMPILER_NAME, JvmOptions};

const JDK_VERSION: u32 = 25;
const JVMCI_MODULE: &str = "jdk.internal.vm.ci";

pub fn check_version(version: u32) -> Result<()> {
    ensure!(version == JDK_VERSION, "this is JDK {version}, and Lanner needs JDK {JDK_VERSION}");
    Ok(())
}

pub fn check_modules(modules: &[String]) -> Result<()> {
    ensure!(modules.iter().any(|module| module == JVMCI_MODULE), "this Java runtime lacks the module {JVMCI_MODULE}");
    Ok(())
}

pub fn check_options(jvm: &JvmOptions, replaces_c2: bool) -> Result<()> {
    check_runtime(jvm)?;
    check_code(jvm)?;
    check_compilers(jvm, replaces_c2)?;
    check_writes_no_archive(jvm)
}

/// What Lanner's code and its agent rely on.
fn check_runtime(jvm: &JvmOptions) -> Result<()> {
    ensure!(
        jvm.switch("UseEpsilonGC") != Some(true),
        "the collector is Epsilon, and Lanner needs G1, Serial, Parallel, ZGC or Shenandoah"
    );
    let is_debugger = |library: &str| {
        let library = library.split(['=', ':']).next().unwrap_or_default();
        matches!(library.rsplit('/').next(), Some("jdwp" | "libjdwp.so"))
    };
    let mut agents = ["-agentlib:", "-agentpath:", "-Xrun"].into_iter().flat_map(|prefix| jvm.after(prefix));
    ensure!(!agents.any(is_debugger), "a debugger agent (jdwp) is on");

    if let Some(mode) = jvm.number("LockingMode").filter(|&mode| mode != 2) {
        bail!("-XX:LockingMode={mode} is set, and Lanner needs the default locking");
    }
    ensure!(
        jvm.switch("UseCompressedClassPointers") != Some(false),
        "-XX:-UseCompressedClassPointers is set, and Lanner needs compressed class pointers"
    );
    Ok(())
}

/// What the JVM can ask of compiled code, and Lanner's does not do.
fn check_code(jvm: &JvmOptions) -> Result<()> {
    for (flag, what) in [
        ("DTraceMethodProbes", "probes"),
        ("DTraceAllocProbes", "probes"),
        ("DTraceMonitorProbes", "probes"),
        ("AlwaysSafeConstructors", "a stronger memory model"),
        ("AlwaysAtomicAccesses", "a stronger memory model"),
    ] {
        ensure!(jvm.switch(flag) != Some(true), "-XX:+{flag} asks for {what}, which Lanner's code lacks");
    }
    if let Some(mode @ 1..) = jvm.number("DiagnoseSyncOnValueBasedClasses") {
        bail!("-XX:DiagnoseSyncOnValueBasedClasses={mode} asks for checks, which Lanner's code lacks");
    }
    for (flag, least) in [
        ("CodeEntryAlignment", 32),
        // It sizes the reserve behind an allocation buffer, which clearing an object runs into.
        ("AllocatePrefetchStepSize", 16),
    ] {
        if let Some(value) = jvm.number(flag).filter(|&value| value < least) {
            bail!("-XX:{flag}={value} is set, and Lanner needs at least {least}");
        }
    }
    Ok(())
}

/// Whether HotSpot would send Lanner any work.
fn check_compilers(jvm: &JvmOptions, replaces_c2: bool) -> Result<()> {
    let replaces = replaces_c2.then_some("UseJVMCICompiler");
    for flag in ["EnableJVMCI"].into_iter().chain(replaces) {
        ensure!(jvm.switch(flag) != Some(false), "-XX:-{flag} turns off JVMCI, which Lanner needs");
    }
    for flag in ["UseGraalJIT", if replaces_c2 { "UseJVMCINativeLibrary" } else { "UseJVMCICompiler" }] {
        ensure!(jvm.switch(flag) != Some(true), "-XX:+{flag} chooses another JVMCI compiler");
    }
    if let Some(name) = jvm.property("jvmci.Compiler").filter(|&name| name != COMPILER_NAME) {
        bail!("-Djvmci.Compiler={name} chooses another JVMCI compiler");
    }

    ensure!(
        jvm.last_of(&["-server", "-zero", "-minimal"]).is_none_or(|option| option == "-server"),
        "this JVM is not HotSpot's server VM"
    );
    ensure!(jvm.last_of(&["-Xint", "-Xmixed", "-Xcomp"]) != Some("-Xint"), "-Xint turns off compilation");
    ensure!(jvm.switch("UseCompiler") != Some(false), "-XX:-UseCompiler turns off compilation");
    ensure!(jvm.number("CompileThreshold") != Some(0), "-XX:CompileThreshold=0 turns off compilation");
    ensure!(
        jvm.value("CompileThresholdScaling").and_then(|scale| scale.parse().ok()) != Some(0.0),
        "-XX:CompileThresholdScaling=0 turns off compilation"
    );
    if let Some(level @ 0..=3) = jvm.number("TieredStopAtLevel") {
        bail!("-XX:TieredStopAtLevel={level} turns off the optimizing tier");
    }
    ensure!(
        jvm.value("CompilationMode") != Some("quick-only"),
        "-XX:CompilationMode=quick-only turns off the optimizing tier"
    );
    Ok(())
}

/// An archive must hold nothing of Lanner's.
fn check_writes_no_archive(jvm: &JvmOptions) -> Result<()> {
    let sharing = jvm.after("-Xshare:").last();
    ensure!(sharing != Some("dump"), "-Xshare:dump cannot write a class archive with an agent loaded");
    ensure!(
        !jvm.is_set("ArchiveClassesAtExit"),
        "-XX:ArchiveClassesAtExit cannot write a class archive with an agent loaded"
    );
    for flag in ["AutoCreateSharedArchive", "RecordDynamicDumpInfo"] {
        ensure!(jvm.switch(flag) != Some(true), "-XX:+{flag} cannot write a class archive with an agent loaded");
    }
    let aot_mode = jvm.value("AOTMode");
    let is_training = matches!(aot_mode, Some("record" | "create")) || jvm.is_set("AOTCacheOutput");
    ensure!(aot_mode == Some("off") || !is_training, "this run writes an AOT cache, which must not hold Lanner");
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::jvm_options::tests::parse;

    fn obstacle(options: &str) -> Option<String> {
        check_options(&parse(&options.split(' ').collect::<Vec<_>>()), true).err().map(|error| error.to_string())
    }

    #[test]
    fn each_obstacle_is_named() {
        for (option, name) in [
            ("-XX:+UseEpsilonGC", "Epsilon"),
            ("-agentlib:jdwp=transport=dt_socket", "jdwp"),
            ("-agentpath:/jdk/lib/libjdwp.so=server=y", "jdwp"),
            ("-Xrunjdwp:transport=dt_socket", "jdwp"),
            ("-XX:AOTCacheOutput=app.aot", "AOT cache"),
            ("-XX:AOTMode=record", "AOT cache"),
            ("-XX:ArchiveClassesAtExit=app.jsa", "ArchiveClassesAtExit"),
            ("-zero", "HotSpot"),
        ] {
            assert!(obstacle(option).is_some_and(|why| why.contains(name)), "{option}");
        }
        for option in [
            "-XX:-EnableJVMCI",
            "-XX:-UseJVMCICompiler",
            "-XX:+UseGraalJIT",
            "-XX:+UseJVMCINativeLibrary",
            "-Djvmci.Compiler=graal",
            "-XX:LockingMode=1",
            "-XX:-UseCompressedClassPointers",
            "-XX:+DTraceMethodProbes",
            "-XX:+DTraceAllocProbes",
            "-XX:+DTraceMonitorProbes",
            "-XX:+AlwaysSafeConstructors",
            "-XX:+AlwaysAtomicAccesses",
            "-XX:DiagnoseSyncOnValueBasedClasses=1",
            "-XX:CodeEntryAlignment=16",
            "-XX:AllocatePrefetchStepSize=8",
            "-XX:CompileThreshold=0",
            "-XX:CompileThresholdScaling=0",
            "-Xint",
            "-XX:-UseCompiler",
            "-XX:TieredStopAtLevel=1",
            "-XX:CompilationMode=quick-only",
            "-Xshare:dump",
            "-XX:+AutoCreateSharedArchive",
            "-XX:+RecordDynamicDumpInfo",
        ] {
            assert!(obstacle(option).is_some_and(|why| why.contains(option)), "{option}");
        }
    }

    #[test]
    fn harmless_and_overridden_options_pass() {
        for options in [
            "-XX:+UseSerialGC -XX:LockingMode=2 -XX:-UseCompressedOops -Djvmci.Compiler=lanner",
            "-XX:+UseEpsilonGC -XX:-UseEpsilonGC",
            "-XX:+UseZGC",
            "-XX:+UseShenandoahGC",
            "-Xint -Xmixed",
            "-XX:DiagnoseSyncOnValueBasedClasses=0 -XX:CodeEntryAlignment=0x40 -XX:CompileThresholdScaling=0.1",
            "-XX:TieredStopAtLevel=1 -XX:TieredStopAtLevel=4",
            "-XX:AOTCacheOutput=app.aot -XX:AOTMode=off",
            "-XX:AOTCache=app.aot -XX:AOTMode=on",
            "-agentpath:/jdwp/libprofiler.so=file=/jdwp",
        ] {
            assert_eq!(obstacle(options), None, "{options}");
        }
    }
}
