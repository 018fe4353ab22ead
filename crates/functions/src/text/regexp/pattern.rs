//! Compiled regular expressions, and the order in which GoogleSQL walks their matches.

use std::collections::HashMap;
use std::iter::from_fn;
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use loadbay_schema::text::shown;
use regex::bytes::{Regex, RegexBuilder};

use super::dialect::translate;
use crate::Fallible;

/// RE2's own limit on a compiled pattern.
const MAX_COMPILED_BYTES: usize = 8 << 20;
/// How many patterns one call keeps, where they differ from row to row.
const MAX_KEPT: usize = 256;

/// The patterns that one call in a query has met.
pub(super) struct Patterns {
    of_bytes: bool,
    kept: Mutex<HashMap<String, Fallible<Arc<Pattern>>>>,
}

impl Patterns {
    pub(super) fn new(of_bytes: bool) -> Self {
        Self { of_bytes, kept: Mutex::default() }
    }

    pub(super) fn get(&self, source: &str) -> Fallible<Arc<Pattern>> {
        let kept = || self.kept.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(pattern) = kept().get(source) {
            return pattern.clone();
        }
        let pattern = Pattern::new(source, self.of_bytes).map(Arc::new);
        let mut kept = kept();
        if kept.len() < MAX_KEPT {
            kept.insert(source.to_owned(), pattern.clone());
        }
        pattern
    }
}

/// It searches a text's bytes, since `\C` matches any one of them.
pub(super) struct Pattern(Regex);

impl Pattern {
    fn new(source: &str, of_bytes: bool) -> Fallible<Self> {
        let regex = translate(source, of_bytes).and_then(|translated| {
            let regex = RegexBuilder::new(&translated).size_limit(MAX_COMPILED_BYTES).build();
            regex.map_err(|error| match error {
                // The lines before the last quote the translation, which the user has never seen.
                regex::Error::Syntax(report) => {
                    let problem = report.rsplit_once("error: ").map_or("", |(_, last)| last);
                    format!("{problem}: {}", shown(source))
                }
                _ => "pattern too large".to_owned(),
            })
        });
        regex.map(Self).map_err(|problem| format!("Cannot parse regular expression: {problem}"))
    }

    /// How many capturing groups there are.
    pub(super) fn groups(&self) -> usize {
        self.0.captures_len() - 1
    }

    pub(super) fn is_in(&self, text: &str) -> bool {
        self.0.is_match(text.as_bytes())
    }

    /// Each search starts where the last match ended or, if that was empty, a character later.
    pub(super) fn matches(
        &self,
        text: &str,
        mut from: usize,
    ) -> impl Iterator<Item = Range<usize>> {
        let found = from_fn(move || {
            let found = (from <= text.len()).then(|| self.0.find_at(text.as_bytes(), from))??;
            from = found.end() + usize::from(found.is_empty());
            Some(found.range())
        });
        found.filter(|found| !found.is_empty() || text.is_char_boundary(found.start))
    }

    /// Looks up the groups of the match at `start`.
    pub(super) fn groups_at(
        &self,
        text: &str,
        start: usize,
    ) -> impl Fn(usize) -> Option<Range<usize>> {
        let captures = self.0.captures_at(text.as_bytes(), start);
        move |nth| Some(captures.as_ref()?.get(nth)?.range())
    }

    /// Each match or, if there is a capturing group, that. No search starts at the text's end.
    pub(super) fn extractions(
        &self,
        text: &str,
        from: usize,
    ) -> Fallible<impl Iterator<Item = Option<Range<usize>>>> {
        if self.groups() > 1 {
            return Err("Regular expressions passed into extraction functions must not have more \
                        than 1 capturing group"
                .to_owned());
        }
        let (mut matches, mut is_spent) = (self.matches(text, from), false);
        Ok(from_fn(move || {
            let found = (!is_spent).then(|| matches.next())??;
            is_spent =
                text.ceil_char_boundary(found.end + usize::from(found.is_empty())) == text.len();
            Some(if self.groups() == 0 {
                Some(found)
            } else {
                self.groups_at(text, found.start)(1)
            })
        }))
    }
}
