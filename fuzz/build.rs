//! `cargo fuzz` sets this itself. With it here, `cargo clippy` leaves out the bindings too.

fn main() {
    println!("cargo::rustc-check-cfg=cfg(fuzzing)");
    println!("cargo::rustc-cfg=fuzzing");
}
