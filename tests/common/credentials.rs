//! Keeps tests away from real buckets, and from the metadata addresses where an S3 client with no key looks for one.

use std::env;
use std::ffi::OsStr;
use std::process::Command;

const KEY: [(&str, &str); 2] = [("AWS_ACCESS_KEY_ID", "lanner"), ("AWS_SECRET_ACCESS_KEY", "only for this test")];

/// A key in these variables comes before every other source of credentials.
pub fn replace_aws_variables(command: &mut Command) {
    for (name, _) in env::vars_os() {
        if name.as_encoded_bytes().starts_with(b"AWS_") {
            command.env_remove(name);
        }
    }
    command.envs(KEY);
}

/// `address` is that of a store which the test has started on loopback.
pub fn use_s3_at<'a>(command: &'a mut Command, address: &str) -> &'a mut Command {
    command.env("AWS_ENDPOINT", format!("http://{address}")).env("AWS_ALLOW_HTTP", "true").env("NO_PROXY", "127.0.0.1")
}

/// A command that names a bucket must have its own key, and an endpoint on loopback.
pub fn check_bucket_is_local(command: &Command) -> Result<(), String> {
    let values = command.get_envs().filter_map(|(_, value)| value);
    if !command.get_args().chain(values).any(|word| word.to_string_lossy().contains("s3://")) {
        return Ok(());
    }
    for (name, _) in KEY {
        if variable(command, name).is_none() {
            return Err(format!("a test that names a bucket must set {name}"));
        }
    }
    if !variable(command, "AWS_ENDPOINT").is_some_and(|endpoint| endpoint.starts_with("http://127.0.0.1:")) {
        return Err("a test that names a bucket must call use_s3_at".into());
    }
    Ok(())
}

fn variable<'a>(command: &'a Command, name: &str) -> Option<&'a str> {
    let (_, value) = command.get_envs().find(|(key, _)| *key == name)?;
    value.and_then(OsStr::to_str)
}
