//! Rewrites the spellings that `bq` allows into the one that clap expects: the command, then each
//! flag as `--name` or `--name=value`, then `--` and the operands.

use std::ffi::OsString;
use std::iter::Peekable;
use std::slice::Iter;

use clap::{Arg, Command};

pub(super) struct Line {
    pub(super) args: Vec<OsString>,
    /// Whether a switch has a value, as in `--replace=false`.
    pub(super) sets_a_switch: bool,
}

pub(super) fn is_switch(arg: &Arg) -> bool {
    !arg.get_action().takes_values() || arg.get_num_args().is_some_and(|n| !n.takes_values())
}

/// Flags may come before the command, and which of them take a value depends on the command. So
/// each command is tried, and the right one finds its own name among the first operands.
pub(super) fn respell(root: &Command, args: &[OsString]) -> Line {
    let found = find_command(&mut vec![root], args);
    found.unwrap_or_else(|| Splitter::split(&[root], args).into_line(usize::MAX))
}

fn find_command(path: &mut Vec<&Command>, args: &[OsString]) -> Option<Line> {
    let command = *path.last()?;
    if !command.has_subcommands() {
        let split = Splitter::split(path, args);
        let names: Vec<_> = path[1..].iter().map(|command| command.get_name()).collect();
        let is_named = split.operands.iter().take(names.len()).eq(&names);
        return is_named.then(|| split.into_line(names.len()));
    }
    command.get_subcommands().find_map(|subcommand| {
        path.push(subcommand);
        let found = find_command(path, args);
        path.pop();
        found
    })
}

struct Splitter<'a> {
    known: Vec<&'a Arg>,
    rest: Peekable<Iter<'a, OsString>>,
    flags: Vec<OsString>,
    operands: Vec<OsString>,
    sets_a_switch: bool,
}

impl<'a> Splitter<'a> {
    fn split(path: &[&'a Command], args: &'a [OsString]) -> Self {
        let mut this = Self {
            known: path.iter().flat_map(|command| command.get_arguments()).collect(),
            rest: args.iter().peekable(),
            flags: Vec::new(),
            operands: Vec::new(),
            sets_a_switch: false,
        };
        while let Some(arg) = this.rest.next() {
            match arg.to_str() {
                Some("--") => this.operands.extend(this.rest.by_ref().cloned()),
                Some(text) if is_long_flag(text) => this.long(&text[2..]),
                Some(text) if is_short_flag(text) => this.shorts(&text[1..]),
                None if arg.as_encoded_bytes().starts_with(b"--") => this.flags.push(arg.clone()),
                _ => this.operands.push(arg.clone()),
            }
        }
        this
    }

    /// `command_words` is how many of the operands name the command.
    fn into_line(mut self, command_words: usize) -> Line {
        let operands = self.operands.split_off(command_words.min(self.operands.len()));
        let mut args = self.operands;
        args.extend(self.flags);
        if !operands.is_empty() {
            args.push("--".into());
            args.extend(operands);
        }
        Line { args, sets_a_switch: self.sets_a_switch }
    }

    fn long(&mut self, text: &str) {
        let (name, value) = text.split_once('=').map_or((text, None), |(a, b)| (a, Some(b)));
        let name = name.replace('-', "_");
        let negated = name.strip_prefix("no").map(|name| name.trim_start_matches('_'));
        match (self.find_long(&name), negated.and_then(|name| self.find_long(name))) {
            (Some(arg), _) => self.push(arg, value),
            (None, Some(arg)) if is_switch(arg) && value.is_none() => self.push(arg, Some("false")),
            _ => self.flags.push(format!("--{text}").into()),
        }
    }

    fn find_long(&self, name: &str) -> Option<&'a Arg> {
        self.known.iter().copied().find(|arg| {
            arg.get_long() == Some(name) || arg.get_all_aliases().is_some_and(|a| a.contains(&name))
        })
    }

    /// Reads a cluster such as `rf`, `n5` or `F=tab`.
    fn shorts(&mut self, cluster: &str) {
        for (at, letter) in cluster.char_indices() {
            let Some(&arg) = self.known.iter().find(|arg| arg.get_short() == Some(letter)) else {
                return self.flags.push(format!("-{}", &cluster[at..]).into());
            };
            let tail = &cluster[at + letter.len_utf8()..];
            match tail.strip_prefix('=') {
                Some(value) => return self.push(arg, Some(value)),
                None if is_switch(arg) || tail.is_empty() => self.push(arg, None),
                None => return self.push(arg, Some(tail)),
            }
        }
    }

    fn push(&mut self, arg: &Arg, value: Option<&str>) {
        let value = if is_switch(arg) {
            self.sets_a_switch |= value.is_some();
            value.map(OsString::from)
        } else {
            let is_value = |next: &&OsString| !next.to_str().is_some_and(is_long_flag);
            value.map(OsString::from).or_else(|| self.rest.next_if(is_value).cloned())
        };
        let mut flag = OsString::from(format!("--{}", arg.get_long().unwrap_or_default()));
        if let Some(value) = value {
            flag.push("=");
            flag.push(value);
        }
        self.flags.push(flag);
    }
}

/// SQL that starts with a `--` comment is not a flag.
fn is_long_flag(text: &str) -> bool {
    let name = text.strip_prefix("--").and_then(|flag| flag.split('=').next());
    name.is_some_and(|name| !name.is_empty() && !name.contains(char::is_whitespace))
}

fn is_short_flag(text: &str) -> bool {
    text.strip_prefix('-').is_some_and(|rest| rest.starts_with(char::is_alphabetic))
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::*;
    use crate::args::Cli;

    #[track_caller]
    fn check(typed: &str, expected: &str) {
        let args: Vec<_> = typed.split(' ').map(OsString::from).collect();
        let line = respell(&Cli::command(), &args);
        assert_eq!(line.args.join(" ".as_ref()), expected);
    }

    #[test]
    fn flags_move_behind_the_command() {
        check("--skip-leading-rows 1 load d.t -", "load --skip_leading_rows=1 -- d.t -");
        check("--data_dir ls show d", "show --data_dir=ls -- d");
        check("--location EU storage mb gs://b", "storage mb --location=EU -- gs://b");
        check("--data-dir d help load", "help load --data_dir=d");
    }

    #[test]
    fn the_command_decides_whether_a_flag_takes_a_value() {
        check("--schema show d.t", "show --schema -- d.t");
        check("--schema a:DATE mk d.t", "mk --schema=a:DATE -- d.t");
    }

    #[test]
    fn switches_can_be_turned_off() {
        check("load --noreplace --no-autodetect", "load --replace=false --autodetect=false");
        check("rm -rf=false d", "rm --recursive --force=false -- d");
        check("load --noquote", "load --noquote");
    }

    #[test]
    fn values_are_kept_as_typed() {
        check(
            "load --null-marker -9_9 -F=| -EUTF-8",
            "load --null_marker=-9_9 --field_delimiter=| --encoding=UTF-8",
        );
        check("load --quote= -F =", "load --quote= --field_delimiter==");
        check("load --quote --replace", "load --quote --replace");
        check("load d.t -- --a-b.csv", "load -- d.t --a-b.csv");
        check("query --top\nSELECT", "query -- --top\nSELECT");
    }
}
