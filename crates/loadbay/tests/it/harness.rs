use std::fs;
use std::io::{Seek, Write};
use std::path::PathBuf;
use std::process::{Command, Output, Stdio};

use serde_json::Value;
use tempfile::TempDir;

pub(crate) const EMPLOYEES: &str = include_str!("../../../../examples/employees.csv");
pub(crate) const SCHEMA: &str = "employee_id:INTEGER,name:STRING,department:STRING,start_date:DATE";

pub(crate) struct Sandbox {
    root: TempDir,
}

impl Sandbox {
    /// An empty warehouse, and a working folder that holds `employees.csv`.
    pub(crate) fn new() -> Self {
        let sandbox = Self { root: TempDir::new().unwrap() };
        sandbox.write("employees.csv", EMPLOYEES);
        sandbox
    }

    /// The same, with the file loaded as `hr.staff`.
    pub(crate) fn with_staff() -> Self {
        let sandbox = Self::new();
        sandbox.ok(&format!("load --skip_leading_rows=1 hr.staff employees.csv {SCHEMA}"));
        sandbox
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.root.path().join("work").join(name)
    }

    pub(crate) fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    pub(crate) fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// `line` is split at spaces, except between single quotes.
    pub(crate) fn command(&self, line: &str) -> Command {
        let mut quoted = false;
        let words = line.split(|c| {
            quoted ^= c == '\'';
            c == ' ' && !quoted
        });
        let mut command = Command::new(env!("CARGO_BIN_EXE_loadbay"));
        command
            .args(words.filter(|word| !word.is_empty()).map(|word| word.replace('\'', "")))
            .current_dir(self.path(""))
            .env("LOADBAY_DATA_DIR", self.root.path().join("data"))
            .env_remove("CLICOLOR_FORCE")
            .stdin(Stdio::null());
        command
    }

    #[track_caller]
    pub(crate) fn ok(&self, line: &str) -> Run {
        Run::of(&mut self.command(line), 0)
    }

    #[track_caller]
    pub(crate) fn fails(&self, line: &str) -> Run {
        Run::of(&mut self.command(line), 1)
    }

    #[track_caller]
    pub(crate) fn misused(&self, line: &str) -> Run {
        Run::of(&mut self.command(line), 2)
    }

    #[track_caller]
    pub(crate) fn piped(&self, input: &str, line: &str) -> Run {
        let mut stdin = tempfile::tempfile().unwrap();
        stdin.write_all(input.as_bytes()).and_then(|()| stdin.rewind()).unwrap();
        Run::of(self.command(line).stdin(stdin), 0)
    }

    #[track_caller]
    pub(crate) fn json(&self, line: &str) -> Value {
        self.ok(&format!("--format=json {line}")).json()
    }

    /// A table's rows as CSV, without the header, ordered by the first column.
    #[track_caller]
    pub(crate) fn rows(&self, table: &str) -> String {
        let run = self.ok(&format!("query --format=csv 'SELECT * FROM {table} ORDER BY 1'"));
        run.stdout.split_once('\n').unwrap().1.into()
    }
}

pub(crate) struct Run {
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl Run {
    #[track_caller]
    pub(crate) fn of(command: &mut Command, exit_code: i32) -> Self {
        let Output { status, stdout, stderr } = command.output().unwrap();
        let [stdout, stderr] = [stdout, stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert_eq!(status.code(), Some(exit_code), "{command:?}\n{stdout}{stderr}");
        Self { stdout, stderr }
    }

    #[track_caller]
    pub(crate) fn says(self, text: &str) -> Self {
        assert!(self.stderr.contains(text), "expected {text:?} in:\n{}", self.stderr);
        self
    }

    #[track_caller]
    pub(crate) fn prints(self, text: &str) -> Self {
        assert!(self.stdout.contains(text), "expected {text:?} in:\n{}", self.stdout);
        self
    }

    #[track_caller]
    pub(crate) fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap()
    }
}

/// One of the API's 64-bit numbers, which are strings in JSON.
#[track_caller]
pub(crate) fn number(value: &Value) -> i64 {
    value.as_str().unwrap().parse().unwrap()
}
