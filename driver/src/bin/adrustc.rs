fn main() -> std::process::ExitCode {
    adcc::rust::main(adcc::rust::wrap_rustc)
}
