//! `bench`.

use std::io::{self, BufRead, Write};
use std::path::PathBuf;

use clap::{Args, value_parser};

use super::flags::{HintFlags, LearnerFlags, share};
use super::{Output, terminal};
use crate::engine::Verdict;
use crate::export::{benchmark, text};
use crate::format::to_readable_json;
use crate::guard::Setup;
use crate::suite::{BenchOptions, Benchmark, SavedResults, Workload, bench};
use crate::words::tame;
use crate::{Error, host};

/// Time a learner alone, on one thread, with the cycles already in memory
#[derive(Args)]
#[command(after_help = "Examples:
  dollhouse bench
  dollhouse bench week.jsonl --learner 'exec:python3 my_learner.py'
  dollhouse bench --sizes 4,16,64
  dollhouse bench --save before.json
  dollhouse bench --against before.json --margin 0.2")]
pub(super) struct Bench {
    /// A trace, a log or a world [default: 90 days of the family house]
    file: Option<PathBuf>,
    /// In place of a file, time it in rooms where so many links fit [default: 4,16,64,256]
    #[arg(long, value_name = "N,...", num_args = 0..=1, value_delimiter = ',', default_missing_value = "4,16,64,256")]
    #[arg(conflicts_with = "file", value_parser = value_parser!(u32).range(1..=i64::from(Workload::MAX_SIZE)))]
    sizes: Vec<u32>,
    /// Passes to time, each with a new learner [default: at least 5, and a second's worth]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=10_000))]
    repeat: Option<u16>,
    /// Write the result to a file, for --against
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
    /// Fail if it is slower or worse than this saved result
    #[arg(long, value_name = "FILE")]
    against: Option<PathBuf>,
    /// The share of its speed that it may lose
    #[arg(long, value_name = "SHARE", default_value_t = 0.1, value_parser = share, requires = "against")]
    margin: f64,
    #[command(flatten)]
    hints: HintFlags,
    #[command(flatten)]
    learner: LearnerFlags,
}

impl Bench {
    pub(super) fn execute(self) -> Result<Output, Error> {
        terminal::check_outputs([&self.save], self.file.as_deref())?;
        let setup = self.learner.setup()?;
        let bar = self.against.as_deref().map(|path| SavedResults::read(path, self.margin)).transpose()?;
        let (method, workloads) =
            (BenchOptions { passes: self.repeat.map(usize::from), bar }, self.workloads()?);
        let results = workloads.iter().map(|it| bench(&setup, it, &method));
        let results: Vec<Benchmark> = results.collect::<Result<_, _>>()?;
        let (lines, json) = if self.sizes.is_empty() {
            let time_the_pipe = || bench(&idle_setup()?, &workloads[0], &BenchOptions::default());
            let pipe = setup.learner.is_external().then(time_the_pipe).transpose()?;
            (benchmark::text(&results[0], pipe.as_ref()), benchmark::json(&results[0], pipe.as_ref()))
        } else {
            (benchmark::text_of_sizes(&results), benchmark::json_of_sizes(&results))
        };
        let verdict =
            results.iter().filter_map(|it| Some(it.change?.verdict())).max().unwrap_or(Verdict::Pass);
        // Or a second try would pass, against the very result that failed.
        let would_lower_the_bar = verdict != Verdict::Pass && self.saves_over_against();
        if let Some(path) = self.save.as_ref().filter(|_| !would_lower_the_bar) {
            terminal::write_file(path, &to_readable_json(&json))?;
        }
        let title = tame(&format!("{} on {}", setup.learner, workloads[0].title()));
        Ok(Output::judged([title].into_iter().chain(text::indented(lines)).collect(), json, verdict))
    }

    /// There is at least one. Sizes come in rising order.
    fn workloads(&self) -> Result<Vec<Workload>, Error> {
        if self.sizes.is_empty() {
            return Ok(vec![Workload::read(self.file.as_deref(), &self.hints.hints()?)?]);
        }
        Ok((1..=Workload::MAX_SIZE).filter(|size| self.sizes.contains(size)).map(Workload::OfSize).collect())
    }

    fn saves_over_against(&self) -> bool {
        let paths = self.save.as_ref().zip(self.against.as_ref());
        paths.is_some_and(|(save, against)| same_file::is_same_file(save, against).unwrap_or(false))
    }
}

/// This same program, as a learner in another process that does nothing.
fn idle_setup() -> Result<Setup, Error> {
    let mut words = match host::current() {
        Some(host) => host.command(),
        None => {
            let program = std::env::current_exe()
                .map_err(|error| Error::System("find this program".to_owned(), error))?;
            vec![program.to_string_lossy().into_owned()]
        }
    };
    words.push("idle-learner".to_owned());
    Ok(Setup::new(
        format!("exec:{}", shlex::try_join(words.iter().map(String::as_str)).unwrap_or_default()).parse()?,
    ))
}

pub(super) fn idle_learner() -> Result<Output, Error> {
    // One reply suits every request, since keys that are not needed are ignored.
    const REPLY: &[u8] = b"{\"name\":\"idle\",\"links\":[],\"state\":\"\"}\n";
    let (mut requests, mut replies) = (io::stdin().lock(), io::stdout().lock());
    while requests.skip_until(b'\n').is_ok_and(|read| read > 0) && replies.write_all(REPLY).is_ok() {}
    Ok(Output::done(Vec::new(), serde_json::Value::Null))
}
