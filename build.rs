fn main() {
    #[cfg(feature = "bindings")]
    napi_build::setup();
}
