//! Everything that is said on standard error. Messages are escaped here, so callers pass names
//! and file contents as they are.

mod progress;
mod snippet;

use std::borrow::Cow;
use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use clap::builder::styling::{AnsiColor, Style};

pub(crate) use self::progress::with_progress;
pub(crate) use self::snippet::{Severity, Snippet};

pub(crate) const BOLD: Style = Style::new().bold();

static IS_QUIET: AtomicBool = AtomicBool::new(false);
static IS_VERBOSE: AtomicBool = AtomicBool::new(false);

pub(crate) fn set_verbosity(is_quiet: bool, is_verbose: bool) {
    IS_QUIET.store(is_quiet, Relaxed);
    IS_VERBOSE.store(is_verbose, Relaxed);
}

fn is_quiet() -> bool {
    IS_QUIET.load(Relaxed)
}

/// Spells out the characters that would move the cursor, restyle the terminal or reorder text.
pub(crate) fn escape(text: &str) -> Cow<'_, str> {
    escape_except(text, &[])
}

fn escape_except<'a>(text: &'a str, kept: &[char]) -> Cow<'a, str> {
    let is_unsafe = |c: char| {
        let reorders = matches!(c, '\u{2028}'..='\u{202E}' | '\u{2066}'..='\u{2069}');
        (c.is_control() || reorders) && !kept.contains(&c)
    };
    if !text.contains(is_unsafe) {
        return text.into();
    }
    let mut escaped = String::new();
    for c in text.chars() {
        if is_unsafe(c) {
            escaped.extend(c.escape_default());
        } else {
            escaped.push(c);
        }
    }
    escaped.into()
}

pub(crate) fn error(message: impl Display) {
    say(AnsiColor::BrightRed, "error:", message);
}

pub(crate) fn warning(message: impl Display) {
    say(AnsiColor::Yellow, "warning:", message);
}

pub(crate) fn note(message: impl Display) {
    if !is_quiet() {
        say(AnsiColor::Cyan, "note:", message);
    }
}

pub(crate) fn detail(message: impl Display) {
    if IS_VERBOSE.load(Relaxed) {
        say(AnsiColor::BrightBlack, "debug:", message);
    }
}

pub(crate) fn hint(message: impl Display) {
    say(AnsiColor::Cyan, "hint:", message);
}

/// Reports finished work, as in `Created dataset hr`.
pub(crate) fn done(verb: &str, what: impl Display) {
    if !is_quiet() {
        say(AnsiColor::Green, verb, what);
    }
}

pub(crate) fn blank_line() {
    write("\n");
}

/// Asks a question whose default answer is no. There is no answer without a terminal.
pub(crate) fn confirm(question: &str) -> Option<bool> {
    if !io::stdin().is_terminal() || !io::stderr().is_terminal() {
        return None;
    }
    write(&format!("{BOLD}{}{BOLD:#} [y/N] ", escape(question)));
    let answer = io::stdin().lines().next().and_then(Result::ok).unwrap_or_default();
    Some(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"))
}

fn say(color: AnsiColor, label: &str, message: impl Display) {
    write(&labelled(color, label, &message.to_string()));
}

/// A line with styles, for a stream that drops them where they are not wanted.
pub(crate) fn labelled(color: AnsiColor, label: &str, message: &str) -> String {
    let style = color.on_default().bold();
    format!("{style}{label}{style:#} {}\n", escape(message))
}

fn write(styled: &str) {
    // If standard error is closed there is nowhere to say so.
    progress::make_room(|| drop(anstream::stderr().write_all(styled.as_bytes())));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_controls_are_escaped() {
        assert_eq!(escape("a\x1b[2J\r\n\u{9b}\u{202e}"), r"a\u{1b}[2J\r\n\u{9b}\u{202e}");
        assert_eq!(escape(r#"Zoë "北京" C:\x"#), r#"Zoë "北京" C:\x"#);
    }
}
