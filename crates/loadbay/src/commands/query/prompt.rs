//! The prompt. Each entry is a job of its own.

use std::fs;
use std::path::PathBuf;

use directories::ProjectDirs;
use loadbay_api::Progress;
use loadbay_schema::Error;
use loadbay_syntax::{is_incomplete, parse_script};
use rustyline::completion::Completer;
use rustyline::error::ReadlineError;
use rustyline::highlight::Highlighter;
use rustyline::hint::Hinter;
use rustyline::history::FileHistory;
use rustyline::validate::{ValidationContext, ValidationResult, Validator};
use rustyline::{Behavior, CompletionType, Config, Editor, Helper};
use signal_hook::consts::SIGINT;
use signal_hook::{flag, low_level};

use super::Runner;
use super::complete::Completion;
use crate::failure::{Failure, Outcome};
use crate::terminal;

const HISTORY_ENTRIES: usize = 1000;

pub(super) fn run(runner: &Runner) -> Outcome {
    let failed = |cause: ReadlineError| Failure::new(format!("Cannot use the terminal: {cause}"));
    let config = Config::builder().max_history_size(HISTORY_ENTRIES).map_err(failed)?;
    let config = config.completion_type(CompletionType::List).behavior(Behavior::PreferTerm);
    let mut editor = Editor::<_, FileHistory>::with_config(config.build()).map_err(failed)?;
    editor.set_helper(Some(Assistant(Completion {
        backend: runner.context.backend()?,
        project_id: &runner.context.project_id,
        default_dataset: runner.config.default_dataset.as_ref(),
    })));
    // The prompt works without its history.
    let history = history_file();
    history.as_ref().map(|path| editor.load_history(path));
    terminal::note("a `;` ends a statement, Tab completes, Ctrl-C cancels and Ctrl-D leaves");

    loop {
        let sql = match editor.readline("loadbay> ") {
            Ok(sql) if is_exit(&sql) => return Ok(()),
            Ok(sql) if !sql.trim().is_empty() => sql,
            Ok(_) | Err(ReadlineError::Interrupted) => continue,
            Err(ReadlineError::Eof) => return Ok(()),
            Err(cause) => return Err(failed(cause)),
        };
        editor.add_history_entry(&sql).map_err(failed)?;
        // Only its owner can read a file that rustyline writes.
        history.as_ref().map(|path| editor.append_history(path));
        if let Err(failure) = run_until_interrupted(runner, &sql) {
            failure.report();
        }
    }
}

/// Ctrl-C cancels the job. A second one ends the process.
fn run_until_interrupted(runner: &Runner, sql: &str) -> Outcome {
    let progress = Progress::default();
    let failed = |cause| Error::io("catch Ctrl-C", &cause);
    let handlers = [
        flag::register_conditional_default(SIGINT, progress.cancel_flag()).map_err(failed)?,
        flag::register(SIGINT, progress.cancel_flag()).map_err(failed)?,
    ];
    let run = || runner.run(sql, &progress);
    // Otherwise Ctrl-C would end the process while a server's rows are being fetched.
    let outcome =
        if runner.context.remote.has_server() { loadbay_client::catching(run) } else { run() };
    for handler in handlers {
        low_level::unregister(handler);
    }
    outcome
}

fn history_file() -> Option<PathBuf> {
    let folders = ProjectDirs::from("", "", "loadbay")?;
    let folder = folders.state_dir().unwrap_or(folders.cache_dir());
    fs::create_dir_all(folder).ok()?;
    Some(folder.join("query_history"))
}

fn is_exit(entry: &str) -> bool {
    let word = entry.trim().trim_end_matches(';');
    ["exit", "quit"].iter().any(|it| word.eq_ignore_ascii_case(it))
}

/// Whether a semicolon closes `entry`, and not one in a comment, a string or an open block.
fn is_finished(entry: &str) -> bool {
    match parse_script(entry) {
        Ok(statements) => parse_script(&format!("{entry}\nRETURN"))
            .is_ok_and(|more| more.len() > statements.len()),
        Err(_) => entry.trim_end().ends_with(';') && !is_incomplete(entry),
    }
}

struct Assistant<'a>(Completion<'a>);

impl Helper for Assistant<'_> {}

impl Highlighter for Assistant<'_> {}

impl Hinter for Assistant<'_> {
    type Hint = String;
}

impl Validator for Assistant<'_> {
    fn validate(&self, context: &mut ValidationContext) -> rustyline::Result<ValidationResult> {
        let entry = context.input();
        let is_ready = entry.trim().is_empty() || is_exit(entry) || is_finished(entry);
        Ok(if is_ready { ValidationResult::Valid(None) } else { ValidationResult::Incomplete })
    }
}

impl Completer for Assistant<'_> {
    type Candidate = String;

    fn complete(
        &self,
        line: &str,
        cursor: usize,
        _: &rustyline::Context<'_>,
    ) -> rustyline::Result<(usize, Vec<String>)> {
        Ok(self.0.at(line, cursor))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_closing_semicolon_finishes_an_entry() {
        for entry in ["SELECT 1;", "SELECT 1; -- done", "SELEC 1;", "BEGIN SELECT 1; END;"] {
            assert!(is_finished(entry), "{entry}");
        }
        for entry in ["SELECT 1", "SELECT 1 -- more;", "SELECT '''a;", "LOOP SELECT 1;", "SELEC"] {
            assert!(!is_finished(entry), "{entry}");
        }
    }
}
