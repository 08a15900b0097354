//! The command line: arguments in, results and an exit code out.

mod bench;
mod check;
mod compare;
mod drill;
mod falsify;
mod flags;
mod init;
mod models;
mod mutants;
mod outputs;
mod progress;
mod replay;
mod run;
mod runs;
mod studio;
mod terminal;
mod test;

use std::ffi::OsString;
use std::process::ExitCode;
use std::sync::Arc;

use clap::{Parser, Subcommand};
use console::style;

pub(crate) use self::flags::{address, memory};
use crate::Error;
use crate::engine::Verdict;
use crate::host::{self, Host};
use crate::interrupt::{check_interrupt, stop_on_signals};

/// Tests and guards programs that learn online, in simulated smart homes.
#[derive(Parser)]
#[command(name = "dollhouse", version, max_term_width = 100, after_help = AFTER_HELP)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    /// Print one JSON object on standard output, and all else on standard error
    #[arg(long, global = true)]
    json: bool,
    /// Threads to use, or processes for a fleet of Python learners; results never depend on it [default: one for each core]
    #[arg(long, global = true, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
}

const AFTER_HELP: &str = "Start with `dollhouse run`, or with `dollhouse init` for files of your own.

Exit codes: 0 done; 1 an expectation failed or a fault was found; 2 bad usage or input;
3 the system or the learner failed; 130 interrupted.";

#[derive(Subcommand)]
enum Command {
    Init(init::Init),
    Run(run::Run),
    Replay(replay::Replay),
    Test(test::Test),
    Check(check::Check),
    Compare(compare::Compare),
    Falsify(falsify::Falsify),
    Mutants(mutants::Mutants),
    Drill(drill::Drills),
    Bench(bench::Bench),
    Studio(studio::Studio),
    Report(runs::Report),
    Merge(runs::Merge),
    Incident(runs::Incident),
    Export(runs::Export),
    Snapshots(models::Snapshots),
    Explain(models::Explain),
    Schema(check::Schema),
    Completions(init::Completions),
    /// Answers the learner protocol and does nothing else, so that `bench` can time the pipe alone
    #[command(hide = true)]
    IdleLearner,
}

/// What a command has to say, for people and for programs, and how it ended.
pub(crate) struct Output {
    pub(crate) text: Vec<String>,
    pub(crate) json: serde_json::Value,
    /// Its report, which is made only for a host to show.
    pub(crate) page: Option<String>,
    pub(crate) ending: Result<Verdict, Error>,
}

/// Runs the `dollhouse` program.
#[doc(hidden)]
pub fn main() -> ExitCode {
    let Arguments { command, json, threads } = Arguments::parse();
    let output = listen_for_signals()
        .and_then(|()| host::in_a_pool_of(threads.map_or(0, usize::from), || command.execute()));
    ExitCode::from(print(output, json))
}

/// The same inside a `host`, with these arguments after the program's name. Returns the exit code.
pub(crate) fn main_in(host: Arc<dyn Host>, arguments: Vec<OsString>) -> u8 {
    let Arguments { command, json, threads } = Arguments::parse_from(with_a_name(arguments));
    let execute = || host::run_in(host, threads.map(usize::from), || command.execute());
    print(listen_for_signals().and_then(|()| execute()), json)
}

/// Does a command for a `host`, and prints nothing.
pub(crate) fn execute_in(host: Arc<dyn Host>, arguments: Vec<OsString>) -> Output {
    let parsed = Arguments::try_parse_from(with_a_name(arguments)).map_err(|error| {
        let message = error.to_string();
        let lines =
            message.lines().take_while(|line| !line.starts_with("Usage:") && !line.starts_with("For more"));
        let lines = lines.map(str::trim).filter(|line| !line.is_empty() && !line.starts_with("tip: to pass"));
        Error::Usage(lines.collect::<Vec<_>>().join("\n").trim_start_matches("error: ").to_owned())
    });
    let execute = |it: Arguments| host::run_in(host, it.threads.map(usize::from), || it.command.execute());
    parsed.and_then(execute).unwrap_or_else(Output::failed)
}

fn with_a_name(arguments: Vec<OsString>) -> impl Iterator<Item = OsString> {
    [OsString::from("dollhouse")].into_iter().chain(arguments)
}

/// Returns the exit code.
fn print(output: Result<Output, Error>, as_json: bool) -> u8 {
    let Output { text, json, ending, .. } = output.unwrap_or_else(Output::failed);
    match terminal::print(&if as_json { vec![json.to_string()] } else { text }).and(ending) {
        Ok(Verdict::Pass) => 0,
        Ok(Verdict::Fail | Verdict::Inconclusive) => 1,
        Err(error) => report(&error),
    }
}

impl Command {
    fn execute(self) -> Result<Output, Error> {
        match self {
            Self::Init(command) => command.execute(),
            Self::Completions(command) => Ok(command.execute()),
            Self::Run(command) => command.execute(),
            Self::Replay(command) => command.execute(),
            Self::Test(command) => command.execute(),
            Self::Check(command) => command.execute(),
            Self::Compare(command) => command.execute(),
            Self::Falsify(command) => command.execute(),
            Self::Mutants(command) => command.execute(),
            Self::Drill(command) => command.execute(),
            Self::Schema(command) => Ok(command.execute()),
            Self::Bench(command) => command.execute(),
            Self::Studio(command) => command.execute(),
            Self::Report(command) => command.execute(),
            Self::Merge(command) => command.execute(),
            Self::Incident(command) => command.execute(),
            Self::Export(command) => command.execute(),
            Self::Snapshots(command) => command.execute(),
            Self::Explain(command) => command.execute(),
            Self::IdleLearner => bench::idle_learner(),
        }
    }
}

impl Output {
    fn done(text: Vec<String>, json: serde_json::Value) -> Self {
        Self::judged(text, json, Verdict::Pass)
    }

    fn failed(error: Error) -> Self {
        let problems = if let Error::Input(problems) = &error { &problems[..] } else { &[] };
        let problems: Vec<_> = problems.iter().filter_map(|it| serde_json::to_value(it).ok()).collect();
        Self {
            text: Vec::new(),
            json: serde_json::json!({"error": error.to_string(), "problems": problems}),
            page: None,
            ending: Err(error),
        }
    }

    /// The same, for a job that has something to show even if it was interrupted.
    fn so_far(text: Vec<String>, mut json: serde_json::Value, verdict: Verdict) -> Self {
        let ending = check_interrupt().map(|()| verdict);
        json["interrupted"] = ending.is_err().into();
        Self { text, json, page: None, ending }
    }

    fn judged(text: Vec<String>, json: serde_json::Value, verdict: Verdict) -> Self {
        Self { text, json, page: None, ending: Ok(verdict) }
    }

    fn with_page(self, page: impl FnOnce() -> String) -> Self {
        Self { page: host::current().map(|_| page()), ..self }
    }
}

fn listen_for_signals() -> Result<(), Error> {
    stop_on_signals().map_err(|error| Error::System("listen for signals".to_owned(), error))
}

/// Says what went wrong, and returns the exit code.
fn report(error: &Error) -> u8 {
    let messages = match error {
        Error::Interrupted => {
            terminal::note(error);
            Vec::new()
        }
        Error::Input(problems) => problems.iter().map(ToString::to_string).collect(),
        other => vec![other.to_string()],
    };
    for message in &messages {
        terminal::note(format!("{} {message}", style("error:").for_stderr().red().bold()));
    }
    match error {
        Error::Usage(_) | Error::Input(_) => 2,
        Error::Learner(_) | Error::System(..) => 3,
        Error::Interrupted => 130,
    }
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::*;

    #[test]
    fn every_command_has_an_example_and_every_example_parses() {
        for command in Arguments::command().get_subcommands().filter(|command| !command.is_hide_set()) {
            let (name, help) =
                (command.get_name(), command.get_after_help().map(ToString::to_string).unwrap_or_default());
            assert!(help.contains(&format!("dollhouse {name}")), "{name} has no example");
            let pieces = help.lines().flat_map(|line| line.split(['|', '&', '>', '#'])).map(str::trim);
            for example in pieces.filter(|piece| piece.starts_with("dollhouse ")) {
                let parsed = Arguments::try_parse_from(shlex::split(example).unwrap());
                assert!(parsed.is_ok(), "{example}: {}", parsed.err().unwrap());
            }
        }
    }
}
