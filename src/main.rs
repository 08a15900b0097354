//! The `dollhouse` program.

fn main() -> std::process::ExitCode {
    dollhouse::main()
}
