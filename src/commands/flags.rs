//! `lanner flags`: prints the JVM options that load Lanner.

use std::io::{self, Write};

use anyhow::Context;
use lanner_session::Options;

use crate::failure::{Failure, say};
use crate::launch::agent_options::Reach;
use crate::launch::{agent_options, obstacle, outputs};

pub fn print(mut options: Options) -> Result<(), Failure> {
    outputs::make_absolute(&mut options).map_err(Failure::bad_option)?;
    options.reuse.remove_unredacted();
    let words = match obstacle::check_platform().and_then(|()| agent_options::build(&options, Reach::AnyJvm)) {
        Ok(words) => words,
        Err(why) if options.strict => return Err(Failure::cannot_work(why)),
        Err(why) => {
            // With no options, the command that uses them runs on the plain JVM.
            say(format_args!("{why:#}; printing no options"));
            Vec::new()
        }
    };
    writeln!(io::stdout(), "{}", words.join(" ")).context("cannot print the options").map_err(Failure::cannot_work)
}
