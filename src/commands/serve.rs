//! `lanner serve`.

use lanner_server::ServeOptions;

use crate::failure::Failure;

pub fn run(options: ServeOptions) -> Result<(), Failure> {
    let settings = options.into_settings().map_err(Failure::bad_option)?;
    lanner_server::serve(settings).map_err(Failure::cannot_work)
}
