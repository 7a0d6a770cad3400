fn main() -> std::process::ExitCode {
    adcc::main(adcc::toolchain::Language::Fortran)
}
