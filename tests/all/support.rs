//! Runs the program in a folder of its own.

use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

pub struct Sandbox(tempfile::TempDir);

pub struct Ran {
    pub code: i32,
    pub out: String,
    pub err: String,
}

/// A process that is ended when the test is, however that ends.
pub struct Running(pub Child);

/// A path in the project.
pub fn project(path: &str) -> String {
    format!("{}/{path}", env!("CARGO_MANIFEST_DIR"))
}

/// A file of real data.
pub fn real_home(path: &str) -> String {
    let homes = std::env::var("DOLLHOUSE_HOMES").unwrap_or_else(|_| project("../shared/homes"));
    format!("{homes}/{path}")
}

impl Sandbox {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), content).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    /// Writes `story.json`: these events in one of the shipped worlds.
    pub fn story(&self, world: &str, days: u32, timeline: Value, expect: Value) -> &Self {
        let world = project(&format!("worlds/{world}.json"));
        self.write(
            "story.json",
            json!({"world": world, "days": days, "timeline": timeline, "expect": expect}).to_string(),
        )
    }

    /// Writes `home.json`: a flat of one room in which Ana lives, with `more` laid over it.
    pub fn flat(&self, more: Value) -> &Self {
        let devices = json!({"lamp": "lamp", "dimmer": "dimmer", "fan": "fan", "heater": "heater", "kettle": "kettle", "blinds": "blinds"});
        let ana = json!({"routine": "at-home", "groups": {"age": "adult"}, "carries": {"phone": "phone"}});
        let mut world =
            json!({"rooms": {"den": {"kind": "living", "devices": devices}}, "residents": {"Ana": ana}});
        overlay(&mut world, more);
        self.write("home.json", world.to_string())
    }

    /// Every line of the trace of a run with no guard.
    pub fn lines(&self, run: &str) -> Vec<Value> {
        self.json(&format!("run {run} --guard off --trace lived.jsonl"));
        self.read("lived.jsonl").lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// The same, but only the cycles.
    pub fn cycles(&self, run: &str) -> Vec<Value> {
        self.lines(run).into_iter().filter(|line| line.get("present").is_some()).collect()
    }

    /// The program with these arguments, in which `@/` stands for the project's folder.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_dollhouse"));
        let words = shlex::split(arguments).unwrap();
        command.args(words.iter().map(|word| word.replace("@/", &project(""))));
        command.current_dir(self.0.path()).stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn spawn(&self, arguments: &str) -> Running {
        Running(self.command(arguments).spawn().unwrap())
    }

    pub fn run(&self, arguments: &str) -> Ran {
        self.spawn(arguments).finish()
    }

    /// The program, with its standard input left open for the test to write to.
    pub fn listen(&self, arguments: &str) -> Running {
        Running(self.command(arguments).stdin(Stdio::piped()).spawn().unwrap())
    }

    /// Runs the program with `input` on its standard input.
    pub fn pipe(&self, input: impl AsRef<[u8]>, arguments: &str) -> Ran {
        let input = std::fs::File::open(self.write("stdin", input).path("stdin")).unwrap();
        Running(self.command(arguments).stdin(input).spawn().unwrap()).finish()
    }

    /// The result of a command that must succeed.
    #[track_caller]
    pub fn json(&self, arguments: &str) -> Value {
        self.run(&format!("{arguments} --json")).exits(0).json()
    }
}

impl Ran {
    #[track_caller]
    pub fn exits(&self, code: i32) -> &Self {
        assert_eq!(self.code, code, "{}{}", self.out, self.err);
        self
    }

    #[track_caller]
    pub fn says(&self, words: &str) -> &Self {
        assert!(
            self.out.contains(words) || self.err.contains(words),
            "no `{words}` in\n{}{}",
            self.out,
            self.err
        );
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.out).unwrap()
    }
}

impl Running {
    pub fn finish(mut self) -> Ran {
        let read = |pipe: Option<Box<dyn std::io::Read + Send>>| {
            std::thread::spawn(|| pipe.map(|pipe| std::io::read_to_string(pipe).unwrap()).unwrap_or_default())
        };
        let out = read(self.0.stdout.take().map(|it| Box::new(it) as _));
        let err = read(self.0.stderr.take().map(|it| Box::new(it) as _));
        Ran {
            code: self.0.wait().unwrap().code().unwrap_or(-1),
            out: out.join().unwrap(),
            err: err.join().unwrap(),
        }
    }

    pub fn send(&mut self, text: &str) {
        std::io::Write::write_all(self.0.stdin.as_mut().unwrap(), text.as_bytes()).unwrap();
    }

    /// The address that the program says it is serving at.
    pub fn address(&mut self) -> String {
        use std::io::Read;
        let mut line = Vec::new();
        let errors = self.0.stderr.as_mut().unwrap();
        while !(line.ends_with(b"\n") && line.windows(7).any(|it| it == b"http://")) {
            let mut byte = [0];
            errors.read_exact(&mut byte).unwrap_or_else(|_| panic!("{}", String::from_utf8_lossy(&line)));
            line.extend(byte);
        }
        String::from_utf8(line)
            .unwrap()
            .split("http://")
            .nth(1)
            .unwrap()
            .split('/')
            .next()
            .unwrap()
            .to_owned()
    }

    #[cfg(unix)]
    pub fn interrupt(&self) {
        use rustix::process::{Pid, Signal, kill_process};
        kill_process(Pid::from_child(&self.0), Signal::INT).unwrap();
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// Waits for `ready` to give something. The limit is only there so that a failure ends.
#[track_caller]
pub fn eventually<T>(what: &str, mut ready: impl FnMut() -> Option<T>) -> T {
    let began = Instant::now();
    loop {
        if let Some(it) = ready() {
            return it;
        }
        assert!(began.elapsed() < Duration::from_secs(120), "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

/// The head and the body of the answer to a GET.
pub fn get(address: &str, path: &str) -> Option<(String, String)> {
    use std::io::Write;
    let mut stream = std::net::TcpStream::connect(address).ok()?;
    write!(stream, "GET {path} HTTP/1.0\r\nHost: {address}\r\n\r\n").ok()?;
    let answer = std::io::read_to_string(stream).ok()?;
    answer.split_once("\r\n\r\n").map(|(head, body)| (head.to_lowercase(), body.to_owned()))
}

/// Waits until `/metrics` has this line, less its prefix.
#[track_caller]
pub fn await_metric(address: &str, line: &str) -> String {
    eventually(line, || {
        get(address, "/metrics").filter(|(_, body)| body.contains(&format!("\ndollhouse_{line}\n")))
    })
    .1
}

/// What a query finds in a state's database: the JSON in its one value, once that has been written.
pub fn in_the_state(folder: &Path, query: &str) -> Option<Value> {
    let flags = rusqlite::OpenFlags::SQLITE_OPEN_READ_ONLY;
    let database = rusqlite::Connection::open_with_flags(folder.join("state.sqlite"), flags).ok()?;
    let packed: Vec<u8> = database.query_row(query, [], |row| row.get(0)).ok()?;
    serde_json::from_slice(&zstd::decode_all(&packed[..]).unwrap()).ok()
}

/// Copies a state as a kill would leave it, while its guard is still running.
pub fn copy_as_killed(directory: &Path, target_directory: &Path) {
    // The write lock keeps a save from coming between the copies of the database and of its log.
    let database = rusqlite::Connection::open(directory.join("state.sqlite")).unwrap();
    database.execute_batch("BEGIN IMMEDIATE").unwrap();
    std::fs::create_dir_all(target_directory).unwrap();
    for file in files_in(directory).into_iter().filter(|file| !file.to_string_lossy().ends_with("-shm")) {
        std::fs::copy(&file, target_directory.join(file.file_name().unwrap())).unwrap();
    }
}

/// Waits until a stream has saved at least this many cycles.
#[track_caller]
pub fn await_a_save(folder: &Path, cycles: u64) {
    let account = || in_the_state(folder, "SELECT value FROM parts WHERE name = 'account'");
    eventually("a save", || account().filter(|it| it["cycles"].as_u64() >= Some(cycles)));
}

fn overlay(under: &mut Value, over: Value) {
    match over {
        Value::Object(keys) if under.is_object() => {
            for (key, inner) in keys {
                overlay(&mut under[key], inner);
            }
        }
        over => *under = over,
    }
}

/// The share of `all` that pass `test`.
#[track_caller]
pub fn share<T>(all: impl IntoIterator<Item = T>, test: impl Fn(&T) -> bool) -> f64 {
    let passed: Vec<bool> = all.into_iter().map(|it| test(&it)).collect();
    assert!(passed.len() >= 20, "only {} to go by", passed.len());
    passed.iter().filter(|&&it| it).count() as f64 / passed.len() as f64
}

/// When a line of a trace was.
pub fn time(line: &Value) -> dollhouse::Time {
    line["time"].as_str().unwrap().parse().unwrap()
}

pub fn utf16(text: &str, to_bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(to_bytes).collect()
}

pub fn files_in(folder: impl AsRef<Path>) -> Vec<PathBuf> {
    let entries = walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().map(Result::unwrap);
    entries.filter(|entry| entry.file_type().is_file()).map(|entry| entry.into_path()).collect()
}

#[track_caller]
pub fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or_else(|| panic!("{value} is not a number"))
}
