//! The command lines, and their help.

use std::ffi::OsString;
use std::path::PathBuf;

const COMPILE_EXAMPLES: &str = "\
Examples:
  lanner compile --class-path classes --emit obj -o dot.o com.example.Vectors.dot
  lanner compile --class-path classes --emit header -o dot.h com.example.Vectors.dot
  lanner compile --class-path app.jar --target riscv64-linux-gnu --emit asm 'Stats.mean([D)D'
  lanner compile --emit ir java.util.ArrayList.indexOf

A kernel is a static method that keeps to primitives, their arrays, static calls and Math.
It becomes the C function int32_t Class_method(ARGS..., RESULT *out). --emit ir takes any method.
The exit status is 2 for bad input, and 70 when the target cannot express the kernel.";

const EXEC_EXAMPLES: &str = "\
Examples:
  lanner exec --class-path classes com.example.Vectors.dot '[1,2,3]' '[4,5,6]'
  lanner exec --class-path app.jar --print-arrays Sorter::sort '[3,-1,2]'
  lanner exec 'java.lang.Math.floorMod(II)' -7 3

The exit status is 1 when the method throws, and 2 for bad input.";

const TARGETS_EXAMPLES: &str = "\
Examples:
  lanner targets | grep riscv

Each line is a triple and its back end. `lanner compile` also takes any other triple that LLVM knows.";

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// Compile a Java method without a JVM, for any LLVM target
    #[command(after_help = COMPILE_EXAMPLES)]
    Compile(Compile),

    /// Run a Java method without a JVM, and print its result
    #[command(after_help = EXEC_EXAMPLES, override_usage = "lanner exec [OPTIONS] <CLASS.METHOD> [ARG]...")]
    Exec(Exec),

    /// List target triples for `lanner compile`
    #[command(after_help = TARGETS_EXAMPLES)]
    Targets,
}

#[derive(Debug, clap::Args)]
pub struct Source {
    /// Class folders, jars and FOLDER/*, with colons between them; also -cp or -classpath, as for java
    #[arg(long, visible_aliases = ["classpath", "cp"], value_name = "PATH", env = "CLASSPATH", default_value = ".")]
    pub class_path: OsString,

    /// The JDK whose classes are used [default: a JDK 25 in JAVA_HOME, on the PATH or in a usual place]
    #[arg(long, value_name = "DIR", env = "LANNER_JDK")]
    pub jdk: Option<OsString>,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
pub enum Emit {
    /// Lanner's optimized IR
    Ir,
    /// Optimized LLVM IR
    Llvm,
    /// Assembly
    Asm,
    /// An object file, or assembly where LLVM has no object writer
    Obj,
    /// A C header that declares the function and its status codes
    Header,
}

#[derive(Debug, clap::Args)]
pub struct Compile {
    #[command(flatten)]
    pub source: Source,

    /// See `lanner targets` [default: this machine's]
    #[arg(long, value_name = "TRIPLE")]
    pub target: Option<String>,

    /// As LLVM names it, or `native` [default: the target's baseline]
    #[arg(long)]
    pub cpu: Option<String>,

    /// What to write
    #[arg(long, value_name = "FORM")]
    pub emit: Emit,

    /// Where to write it [default: stdout]
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,

    /// The name of the C function [default: Class_method]
    #[arg(long, value_name = "NAME", value_parser = c_name)]
    pub symbol: Option<String>,

    /// pkg.Class.method or pkg/Class::method, with a descriptor if it is overloaded
    #[arg(value_name = "CLASS.METHOD")]
    pub method: String,
}

#[derive(Debug, clap::Args)]
pub struct Exec {
    #[command(flatten)]
    pub source: Source,

    /// Also print each array argument as the method left it
    #[arg(long)]
    pub print_arrays: bool,

    /// The method, then its arguments: 42, -1.5, NaN, true, c, [1,2,3] or null
    #[arg(value_name = "CLASS.METHOD", required = true, trailing_var_arg = true)]
    pub call: Vec<String>,
}

fn c_name(name: &str) -> Result<String, &'static str> {
    let is_word = name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_');
    let starts_well = name.starts_with(|letter: char| !letter.is_ascii_digit());
    if is_word && starts_well { Ok(name.into()) } else { Err("it is not a C identifier") }
}
