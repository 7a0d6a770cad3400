fn main() -> std::process::ExitCode {
    adcc::main(adcc::Language::Cxx)
}
