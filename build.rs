//! Lets a release find LLVM, and the libraries that LLVM needs, beside itself.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    // Only the old kind of search path also applies to a library's own dependencies.
    println!("cargo::rustc-link-arg-bins=-Wl,--disable-new-dtags,-rpath,$ORIGIN/../lib/lanner");
}
