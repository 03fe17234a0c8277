//! The command line and its help.

use std::ffi::OsString;

use lanner_server::ServeOptions;
use lanner_session::Options;

const EXAMPLES: &str = "\
Examples:
  lanner run java -jar app.jar
  lanner run --stats stats.json java -cp classes com.example.Main
  lanner run mvn verify";

const RUN_EXAMPLES: &str = "\
Examples:
  lanner run java -jar app.jar
  lanner run --stats stats-%p.json \"$JAVA_HOME/bin/java\" -p mods -m app/com.example.Main
  lanner run --strict --only 'com.example.*' java -cp classes com.example.Main
  lanner run javac -d classes Main.java
  lanner run ./start.sh

The exit status is the application's. Before launch it is 2 for a bad option, 126 or 127 when
JAVA cannot be started, and 70 when --strict finds that Lanner cannot work.";

const FLAGS_EXAMPLES: &str = "\
Examples:
  java $(lanner flags) -jar app.jar
  JAVA_TOOL_OPTIONS=\"$(lanner flags --stats stats-%p.json)\" java -jar app.jar

A JVM in which Lanner cannot work says why in one line, and runs with C2.";

const SERVE_EXAMPLES: &str = "\
Examples:
  lanner serve
  lanner run --server localhost:7425 java -jar app.jar
  lanner serve --listen 0.0.0.0:7425 --tls-cert tls.crt --tls-key tls.key --token token
  lanner serve --cache s3://builds/lanner --cache-key key

The same port answers /healthz and /metrics. On SIGTERM it finishes its compilations and exits.";

const BISECT_EXAMPLES: &str = "\
Examples:
  lanner bisect java -jar app.jar
  lanner bisect --timeout 20 --only 'com.example.*' java -cp classes com.example.Main

The application runs a few dozen times, with no input. Its stdout and exit status on the plain JVM
count as right. The exit status is 0 when a method is found, and 70 when none can be.";

/// An LLVM-backed optimizing JIT tier for an unmodified OpenJDK 25
#[derive(Debug, clap::Parser)]
#[command(name = "lanner", version = lanner_driver::BUILD, after_help = EXAMPLES)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// Run a Java command with Lanner as its optimizing compiler
    #[command(after_help = RUN_EXAMPLES, override_usage = "lanner run [OPTIONS] <JAVA> [JAVA_ARGS]...")]
    Run {
        #[command(flatten)]
        options: Options,

        /// `java`, a JDK tool, or anything that starts JVMs, such as `mvn` or a script; and its arguments
        #[arg(value_name = "JAVA", required = true, trailing_var_arg = true)]
        command: Vec<OsString>,
    },

    /// Print the JVM options that load Lanner, for when something else starts the JVM
    #[command(after_help = FLAGS_EXAMPLES)]
    Flags {
        #[command(flatten)]
        options: Options,
    },

    Attach(crate::commands::attach::Arguments),

    Status(crate::commands::status::Arguments),

    Cache(crate::commands::cache::Arguments),

    /// Compile for many JVMs, and share one cache among them
    #[command(after_help = SERVE_EXAMPLES)]
    Serve(ServeOptions),

    /// Find the method and the pass behind a wrong result, a crash or a hang
    #[command(after_help = BISECT_EXAMPLES, override_usage = "lanner bisect [OPTIONS] <JAVA> [JAVA_ARGS]...")]
    Bisect {
        #[command(flatten)]
        options: Options,

        /// A run that takes longer hangs [default: 60, plus 30 times the plain JVM's time]
        #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(u32).range(1..))]
        timeout: Option<u32>,

        /// `java`, or a JDK tool such as `javac`, and its arguments
        #[arg(value_name = "JAVA", required = true, trailing_var_arg = true)]
        command: Vec<OsString>,
    },

    #[command(flatten)]
    Kernel(crate::commands::kernel::Command),

    #[command(flatten)]
    Inspect(crate::commands::inspect::Command),

    Bench(crate::commands::bench::Arguments),

    Completions(crate::commands::completions::Arguments),

    /// Internal: compile for the JVM whose agent started this process
    #[command(hide = true)]
    CompileFor {
        #[command(flatten)]
        options: Options,

        #[arg(long)]
        pid: u32,
    },

    /// Internal: run LLVM for the compiler that started this process
    #[command(hide = true)]
    Worker,

    /// Internal: print the path of the LLVM library that this was built against
    #[command(hide = true)]
    LlvmPath,
}

#[cfg(test)]
pub mod tests {
    use clap::Parser;

    use super::*;

    pub fn options(words: &[&str]) -> Options {
        match Cli::parse_from(["lanner", "flags"].iter().chain(words)).command {
            Command::Flags { options } => options,
            other => panic!("parsed as {other:?}"),
        }
    }

    #[test]
    fn everything_after_java_belongs_to_java() {
        let java = ["java", "--strict", "--help", "--", "-jar", "", "--version"];
        let Command::Run { options, command } = Cli::parse_from(["lanner", "run"].iter().chain(&java)).command else {
            panic!("not parsed as `run`");
        };
        assert!(!options.strict);
        assert_eq!(command, java);
    }

    #[test]
    fn the_compiler_parses_back_the_options_of_run() {
        let words = options(&["--strict", "--only=a.*,b.C", "--exclude=*.f", "--stats=/s %p", "--record=/r"]);
        let words = words.to_arguments();
        let line = ["lanner".into(), "compile-for".into()].into_iter().chain(words.clone()).chain(["--pid=7".into()]);
        let Command::CompileFor { options, pid } = Cli::parse_from(line).command else {
            panic!("not parsed as `compile-for`");
        };
        assert_eq!((options.to_arguments(), pid), (words, 7));
    }
}
