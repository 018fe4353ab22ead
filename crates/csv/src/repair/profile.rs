//! What a file's good rows show of each of its columns.

use loadbay_schema::text::{DecimalMark, SpelledNumber};

use crate::detect::Kind;
use crate::record::is_line_end;
use crate::{Dialect, Layout, Quoting};

const MAX_CELLS: usize = 20_000;
/// Fewer values than this show a column's type, but none of its habits.
const MIN_VALUES: usize = 8;
/// A longer pattern is a sentence, not a code.
const MAX_RUNS: usize = 16;

pub(super) struct Profile {
    /// By position in the record.
    pub(super) columns: Vec<Traits>,
    pub(super) has_line_breaks: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Fit {
    /// Not of the column's type.
    No,
    /// Of its type, but unlike every value seen there.
    Odd,
    Usual,
}

#[derive(Debug, Clone, Default)]
pub(super) struct Traits {
    values: usize,
    blanks: usize,
    quoted: usize,
    /// The kind of every value, if they are all numbers, all dates or times, or all booleans.
    kind: Option<Kind>,
    has_decimal_comma: bool,
    /// The classes of the values' first characters.
    starts: Vec<u8>,
    /// The pattern of every value, if they share one.
    shape: Option<Vec<Run>>,
}

/// Some characters of one class.
#[derive(Debug, Clone, Copy)]
struct Run {
    class: u8,
    shortest: usize,
    longest: usize,
}

/// Digits are one class and letters another. Any other character is its own.
fn class(byte: u8) -> u8 {
    match byte {
        b'0'..=b'9' => b'0',
        b'a'..=b'z' | b'A'..=b'Z' | 0x80.. => b'a',
        other => other,
    }
}

fn runs(text: &[u8]) -> impl Iterator<Item = Run> {
    let run = |run: &[u8]| Run { class: class(run[0]), shortest: run.len(), longest: run.len() };
    text.chunk_by(|&a, &b| class(a) == class(b)).map(run)
}

fn follows(text: &[u8], shape: &[Run], test: impl Fn(&Run, Run) -> bool) -> bool {
    let mut runs = runs(text);
    let matches =
        |own: &Run| runs.next().is_some_and(|run| run.class == own.class && test(own, run));
    shape.iter().all(matches) && runs.next().is_none()
}

impl Profile {
    pub(super) fn learn(layout: &Layout, text: &[u8]) -> Self {
        let (dialect, width) = (layout.options.dialect, layout.width);
        let mut profile = Self { columns: vec![Traits::default(); width], has_line_breaks: false };
        let (mut start, mut rows) = (0, 0);
        while start < text.len() && rows < (MAX_CELLS / width).max(4 * MIN_VALUES) {
            let (record, is_sound) = layout.inspect(text, start);
            let bytes = &text[record.bytes];
            let has_line_breaks = bytes.iter().copied().any(is_line_end);
            if !is_sound || has_line_breaks && layout.looks_like_rows(bytes, usize::MAX) {
                start = Dialect::line_at(text, start).next;
                continue;
            }
            if !layout.skips(bytes) {
                let mut fields = dialect.fields(text, start);
                for traits in &mut profile.columns {
                    let field = fields.next();
                    let quoted = field.as_ref().is_some_and(|it| it.quoting == Quoting::Closed);
                    let content = field.map(|field| field.content(text)).unwrap_or_default();
                    traits.observe(layout.unless_marker(&content), quoted);
                }
                profile.has_line_breaks |= has_line_breaks;
                rows += 1;
            }
            start = record.next;
        }
        profile
    }
}

impl Traits {
    fn observe(&mut self, value: &[u8], quoted: bool) {
        let text = String::from_utf8_lossy(value);
        let kind = Kind::of(&text);
        if kind == Kind::Blank {
            return self.blanks += 1;
        }
        if self.values == 0 {
            self.kind = Some(kind).filter(|kind| kind.is_typed());
            let shape: Vec<_> = runs(value).take(MAX_RUNS + 1).collect();
            let is_code = shape.len() <= MAX_RUNS && shape.iter().any(|run| run.class == b'0');
            self.shape = is_code.then_some(shape);
        }
        self.values += 1;
        self.quoted += usize::from(quoted);
        self.kind = self.kind.filter(|&own| own == kind);
        self.has_decimal_comma |= kind == Kind::Number && needs_decimal_comma(&text);
        if !self.starts.contains(&class(value[0])) {
            self.starts.push(class(value[0]));
        }
        self.shape = self.shape.take().filter(|shape| follows(value, shape, |_, _| true));
        for (own, run) in self.shape.iter_mut().flatten().zip(runs(value)) {
            own.shortest = own.shortest.min(run.shortest);
            own.longest = own.longest.max(run.longest);
        }
    }

    pub(super) fn fit(&self, value: &[u8]) -> Fit {
        let is_usual = |holds: bool| if holds { Fit::Usual } else { Fit::Odd };
        let text = String::from_utf8_lossy(value);
        match (Kind::of(&text), self.kind) {
            (Kind::Blank, _) => is_usual(!self.is_never_blank()),
            (kind, Some(own)) if kind != own => Fit::No,
            (_, Some(Kind::Number)) if !self.has_decimal_comma && needs_decimal_comma(&text) => {
                Fit::No
            }
            (_, Some(_)) => Fit::Usual,
            _ if self.values < MIN_VALUES => is_usual(self.values > 0 || self.blanks < MIN_VALUES),
            _ => is_usual(
                self.starts.contains(&class(value[0]))
                    && self.shape.as_ref().is_none_or(|shape| follows(value, shape, |_, _| true)),
            ),
        }
    }

    /// Whether the column has a pattern so strict that it shows where a value ends, and `value`
    /// follows it.
    pub(super) fn delimits(&self, value: &[u8]) -> bool {
        let within = |own: &Run, run: Run| (own.shortest..=own.longest).contains(&run.longest);
        let shape = self.shape.as_ref().filter(|shape| shape.len() > 1);
        self.values >= MIN_VALUES && shape.is_some_and(|shape| follows(value, shape, within))
    }

    pub(super) fn is_typed(&self) -> bool {
        self.kind.is_some()
    }

    pub(super) fn is_free_text(&self) -> bool {
        self.kind.is_none() && self.shape.is_none() && (self.values > 0 || self.blanks == 0)
    }

    pub(super) fn is_never_blank(&self) -> bool {
        self.blanks == 0 && self.values >= MIN_VALUES
    }

    pub(super) fn is_ever_blank(&self) -> bool {
        self.blanks > 0
    }

    pub(super) fn is_always_quoted(&self) -> bool {
        self.values > 0 && self.quoted == self.values
    }
}

fn needs_decimal_comma(number: &str) -> bool {
    number.contains([',', '.']) && SpelledNumber::read(number.trim(), DecimalMark::Point).is_none()
}
