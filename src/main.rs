fn main() -> std::process::ExitCode {
    enginescope::main()
}
