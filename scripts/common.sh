# shellcheck shell=bash
# Sourced by the other scripts: goes to the checkout, and finds a Rust that is not in the caller's PATH.

cd "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/.." || exit
rustup_bin=${CARGO_HOME:-${HOME:-}/.cargo}/bin
if [ -x "$rustup_bin/cargo" ]; then
    PATH=$rustup_bin:$PATH
fi
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$PWD/target}
