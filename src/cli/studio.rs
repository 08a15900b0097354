//! `studio`.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Duration;

use clap::Args;

use super::flags::{address, seconds};
use super::{Output, terminal};
use crate::Error;
use crate::interrupt::check_interrupt;
use crate::learn::LearnerSpec;
use crate::web::studio;

/// Edit and run scenarios in a browser
#[derive(Args)]
#[command(after_help = "Examples:
  dollhouse studio scenarios
  dollhouse studio --learner 'exec:python3 my_learner.py'")]
pub(super) struct Studio {
    /// The folder of scenarios; nothing outside it is written
    #[arg(default_value = ".")]
    directory: PathBuf,
    /// Where to serve the page
    #[arg(long, default_value = "127.0.0.1:9465", value_name = "ADDRESS", value_parser = address)]
    listen: SocketAddr,
    /// A learner in another process that the page may run, beside the built-in ones; give it once for each
    #[arg(long, value_name = "LEARNER")]
    learner: Vec<String>,
    /// Seconds that such a learner may take over one reply [default: 10]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<Duration>,
}

impl Studio {
    pub(super) fn execute(self) -> Result<Output, Error> {
        let parse = |text: &String| LearnerSpec::parse(text, self.timeout.unwrap_or(LearnerSpec::TIMEOUT));
        let server =
            studio(self.listen, &self.directory, self.learner.iter().map(parse).collect::<Result<_, _>>()?)?;
        terminal::note(format!(
            "Open http://{}/ to edit the scenarios in {}. Ctrl-C stops it.",
            server.address,
            self.directory.display()
        ));
        loop {
            check_interrupt()?;
            std::thread::sleep(Duration::from_millis(50));
        }
    }
}
