fn main() {
    // The JVM closes a library whose attach has failed, but this one's state must last as long as the process.
    println!("cargo::rustc-cdylib-link-arg=-Wl,-z,nodelete");
}
