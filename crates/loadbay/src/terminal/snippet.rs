//! A fault shown in the text that holds it.

use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer};
use console::Term;

use super::{BOLD, escape, escape_except, write};

#[derive(Clone, Copy)]
pub(crate) enum Severity {
    Error,
    Warning,
    Note,
}

pub(crate) struct Snippet<'a> {
    pub(crate) severity: Severity,
    pub(crate) title: &'a str,
    /// Where the text comes from.
    pub(crate) origin: &'a str,
    pub(crate) text: &'a str,
    pub(crate) first_line: u64,
    /// The bytes of `text` to point at.
    pub(crate) fault: Range<usize>,
    pub(crate) label: Option<&'a str>,
}

impl Snippet<'_> {
    pub(crate) fn print(&self) {
        write(&self.render());
    }

    /// With styles, for a stream that drops them where they are not wanted.
    pub(crate) fn render(&self) -> String {
        let end = self.text.ceil_char_boundary(self.fault.end);
        let start = self.text.floor_char_boundary(self.fault.start.min(end));
        let mut text = String::new();
        let mut add = |part: &str| {
            text.push_str(&escape_except(&part.replace("\r\n", "\n"), &['\n', '\t']));
            text.len()
        };
        let fault = add(&self.text[..start])..add(&self.text[start..end]);
        add(&self.text[end..]);

        let source = annotate_snippets::Snippet::source(text)
            .line_start(self.first_line as usize)
            .annotation(AnnotationKind::Primary.span(fault).label(self.label.map(escape)));
        let level = match self.severity {
            Severity::Error => Level::ERROR,
            Severity::Warning => Level::WARNING,
            Severity::Note => Level::NOTE,
        };
        // A snippet words its own origin as `path:line:column`, so ours is a group by itself.
        let report = [
            Group::with_title(
                level.clone().secondary_title(format!("{BOLD}{}{BOLD:#}", escape(self.title))),
            ),
            Group::with_level(level.clone()).element(Origin::path(escape(self.origin))),
            Group::with_level(level).element(source),
        ];
        let mut renderer = Renderer::styled();
        if let Some((_, columns)) = Term::stderr().size_checked() {
            renderer = renderer.term_width(columns.into());
        }
        renderer.render(&report) + "\n"
    }
}
