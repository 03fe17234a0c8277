//! Adds the seeds to the corpus of each target, below the folder that it is given. It runs at the top of a checkout.

use std::path::Path;
use std::{env, fs, io};

use lanner_fuzz_readers::seeds::{messages, recordings, text_ir};
// cargo-fuzz instruments this program too, and the hooks are in libFuzzer.
use libfuzzer_sys as _;

fn main() -> io::Result<()> {
    let corpora = env::args_os().nth(1).ok_or(io::Error::other("usage: write-seeds FOLDER"))?;
    let checkout = &env::current_dir()?;
    let all = [("protocol", messages(checkout)), ("recording", recordings(checkout)), ("text-ir", text_ir(checkout))];
    for (target, seeds) in all {
        let corpus = Path::new(&corpora).join(target);
        fs::create_dir_all(&corpus)?;
        for (number, seed) in seeds.iter().enumerate() {
            fs::write(corpus.join(format!("seed-{number}")), seed)?;
        }
    }
    Ok(())
}
