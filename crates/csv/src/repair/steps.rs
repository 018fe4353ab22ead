//! The ways to read the next field of a broken record.

use std::borrow::Cow;

use loadbay_schema::Type;
use memchr::{memchr, memchr_iter, memchr3};

use super::Repair;
use super::profile::{Fit, Profile, Traits};
use crate::convert;
use crate::layout::Target;
use crate::record::is_line_end;
use crate::{Dialect, Evidence, Layout, Quoting, RawField};

/// How far a delimiter may be put into a field, or a value stretched over delimiters.
const MAX_STRETCH: usize = 256;

/// All that is known of a file's columns.
pub(super) struct Table<'a> {
    pub(super) layout: &'a Layout,
    pub(super) profile: &'a Profile,
    /// By position, the columns whose type is no guess.
    typed: Vec<Option<&'a Target>>,
}

impl<'a> Table<'a> {
    pub(super) fn new(layout: &'a Layout, profile: &'a Profile, typed_columns: usize) -> Self {
        let mut typed = vec![None; layout.width];
        for target in layout.targets.iter().take(typed_columns) {
            target.position.into_iter().for_each(|position| typed[position] = Some(target));
        }
        Self { layout, profile, typed }
    }

    pub(super) fn traits(&self, column: usize) -> &Traits {
        &self.profile.columns[column]
    }

    pub(super) fn fit(&self, column: usize, content: &[u8]) -> Fit {
        let seen = || self.traits(column).fit(self.layout.unless_marker(content));
        let Some(target) = self.typed[column] else { return seen() };
        if let Ok(text) = str::from_utf8(self.layout.unless_marker(content))
            && self.has_a_guessed_spelling(target, text)
        {
            return if target.parser.parse(text).is_ok() { Fit::Usual } else { seen() };
        }
        match self.layout.read_cell(target, convert::Cell::Text { content, quoted: false }, None) {
            Err(_) => Fit::No,
            Ok(cell) if target.is_text() || cell.value.is_none() => seen(),
            Ok(_) => Fit::Usual,
        }
    }

    /// Unless an option states it, even a declared column's spelling is a guess, which a later
    /// pass may not share.
    fn has_a_guessed_spelling(&self, target: &Target, text: &str) -> bool {
        let (ty, options) = (target.plan.field.ty, &self.layout.options);
        let is_stated = if ty.is_number() {
            options.decimal_mark.is_some()
        } else {
            options.date_order.is_some()
        };
        !is_stated && Evidence::new(Some(ty), options).admits(&target.parser, text)
    }

    /// Whether the column's values are other than text, whatever they are stored as.
    pub(super) fn is_typed(&self, column: usize) -> bool {
        self.traits(column).is_typed() || !self.stores_text(column)
    }

    fn stores_text(&self, column: usize) -> bool {
        let declared = self.typed[column].map(|target| target.plan.field.ty == Type::String);
        declared.unwrap_or_else(|| !self.traits(column).is_typed())
    }
}

#[derive(Clone, Hash)]
pub(super) struct Cell<'t> {
    pub(super) text: Cow<'t, [u8]>,
    /// Tells the empty string from NULL.
    pub(super) quoted: bool,
}

/// A way to fill the next columns.
pub(super) struct Step<'t> {
    pub(super) cells: Vec<Cell<'t>>,
    /// Where the following field starts: one past the record's end if there is none.
    pub(super) next: usize,
    pub(super) repair: Option<Repair>,
    /// How many of the record's surplus or missing fields it accounts for.
    pub(super) fields: usize,
    pub(super) cost: usize,
    pub(super) fit: Fit,
    /// It cannot be ruled out, but nothing speaks for it either. It can tie, and never win.
    pub(super) is_rival: bool,
}

impl Step<'_> {
    pub(super) fn skip(next: usize, repair: Option<Repair>, fields: usize) -> Self {
        let cost = usize::from(repair.is_some());
        Self { cells: Vec::new(), next, repair, fields, cost, fit: Fit::Usual, is_rival: false }
    }
}

/// A place in a broken record, and the steps found from there.
pub(super) struct Place<'a, 't> {
    pub(super) table: &'a Table<'a>,
    pub(super) text: &'t [u8],
    pub(super) column: usize,
    pub(super) at: usize,
    pub(super) steps: Vec<Step<'t>>,
}

impl<'t> Place<'_, 't> {
    fn dialect(&self) -> Dialect {
        self.table.layout.options.dialect
    }

    fn ends_field(&self, at: usize) -> bool {
        self.text.get(at).is_none_or(|&byte| byte == self.dialect().delimiter)
    }

    /// The end of a field that starts at `from`, if quotes mean nothing.
    fn plain_end(&self, from: usize) -> usize {
        let end = memchr3(self.dialect().delimiter, b'\n', b'\r', &self.text[from..]);
        end.map_or(self.text.len(), |len| from + len)
    }

    /// Offers a value that ends at `end` and fits its column as `judged` does.
    fn offer(
        &mut self,
        text: Cow<'t, [u8]>,
        judged: Option<&[u8]>,
        end: usize,
        repair: Option<Repair>,
    ) -> Option<&mut Step<'t>> {
        let fit = self.table.fit(self.column, judged.unwrap_or(&text));
        if fit == Fit::No || !self.ends_field(end) {
            return None;
        }
        let quoted = text.is_empty() && end > self.at + 1;
        let cells = vec![Cell { text, quoted }];
        self.steps.push(Step { cells, fit, ..Step::skip(end + 1, repair, 0) });
        self.steps.last_mut()
    }

    /// The field as written, and every way in which its quoting may have gone wrong.
    pub(super) fn read_field(&mut self) {
        let field = self.dialect().field_at(self.text, self.at);
        if field.is_sound() {
            let lacks_quotes = field.quoting == Quoting::None
                && !field.bytes.is_empty()
                && self.table.traits(self.column).is_always_quoted();
            if let Some(step) = self.offer(field.content(self.text), None, field.bytes.end, None)
                && lacks_quotes
            {
                step.fit = Fit::Odd;
            }
        }
        let Some(quote) = self.dialect().quote else { return };
        let is_padded = self.padded_quote();
        if field.quoting != Quoting::None {
            self.backslash_quotes(quote);
        }
        if !field.is_sound() && !is_padded {
            self.lone_quote(quote, &field);
            self.inner_quotes(quote);
        }
        self.joined_at_quote(quote, &field);
    }

    fn padded_quote(&mut self) -> bool {
        let spaces = |from: usize| self.text[from..].iter().take_while(|&&it| it == b' ').count();
        let start = self.at + spaces(self.at);
        let mut field = self.dialect().field_at(self.text, start);
        let end = field.bytes.end;
        match field.quoting {
            Quoting::Closed if self.plain_end(start) < end => {}
            Quoting::TextAfter(close) if close + 1 + spaces(close + 1) == end => {
                field = RawField { bytes: start..close + 1, quoting: Quoting::Closed };
            }
            _ => return false,
        }
        field.bytes != (self.at..end)
            && self.offer(field.content(self.text), None, end, Some(Repair::PaddedQuote)).is_some()
    }

    fn backslash_quotes(&mut self, quote: u8) {
        let (mut value, mut at, mut escaped) = (Vec::new(), self.at + 1, false);
        loop {
            match self.text[at..] {
                [b'\\', byte, ..] if byte == quote || byte == b'\\' => {
                    value.push(byte);
                    (at, escaped) = (at + 2, escaped || byte == quote);
                }
                [byte, ..] if byte != quote => {
                    value.push(byte);
                    at += 1;
                }
                [_, ..] if escaped => break,
                _ => return,
            }
        }
        self.offer(value.into(), None, at + 1, Some(Repair::BackslashQuote));
    }

    /// The opening quote has no partner, or one in the middle of the field.
    fn lone_quote(&mut self, quote: u8, field: &RawField) {
        let (text, start) = (self.text, self.at);
        let partner = memchr3(quote, b'\n', b'\r', &text[start + 1..]);
        let limit = partner.map_or(text.len(), |len| start + 1 + len);
        let first_end = self.plain_end(start);
        if first_end <= limit && !self.table.traits(self.column).is_always_quoted() {
            self.stray_quote(quote, text[start + 1..first_end].into(), first_end);
        } else if first_end <= limit {
            let value = text[start + 1..first_end].into();
            self.offer(value, None, first_end, Some(Repair::UnclosedQuote));
        }
        let ends = (first_end + 1..=limit).filter(|&end| self.ends_field(end));
        for end in ends.take(MAX_STRETCH).collect::<Vec<_>>() {
            self.offer(text[start + 1..end].into(), None, end, Some(Repair::UnclosedQuote));
        }

        // A quote after a delimiter opens the next field.
        if let Quoting::TextAfter(close) = field.quoting
            && !self.ends_field(close - 1)
            && text[field.bytes.end - 1] != quote
            && !text[field.bytes.clone()].iter().copied().any(is_line_end)
        {
            let value = text[field.bytes.clone()].into();
            self.offer(value, None, field.bytes.end, Some(Repair::StrayQuoteKept));
        }
    }

    /// In text, the quote may be part of the value, and keeping it loses nothing.
    fn stray_quote(&mut self, quote: u8, rest: Cow<'t, [u8]>, end: usize) {
        if self.table.stores_text(self.column) {
            let value = [&[quote], &*rest].concat().into();
            self.offer(value, Some(&rest), end, Some(Repair::StrayQuoteKept));
        } else {
            self.offer(rest, None, end, Some(Repair::StrayQuoteRemoved));
        }
    }

    /// The field ends at some later quote, and those before it are text.
    fn inner_quotes(&mut self, quote: u8) {
        let (text, start) = (self.text, self.at + 1);
        let nested = self.dialect().field_at(text, start);
        if nested.quoting == Quoting::Closed {
            self.stray_quote(quote, nested.content(text), nested.bytes.end);
        }
        let mut has_bare_quote = false;
        for close in memchr_iter(quote, &text[start..]).map(|len| start + len).take(MAX_STRETCH) {
            let is_nested = nested.quoting == Quoting::Closed && nested.bytes.end == close + 1;
            if has_bare_quote && !is_nested && self.ends_field(close + 1) {
                self.offer(text[start..close].into(), None, close + 1, Some(Repair::InnerQuote));
            }
            has_bare_quote |= text[close - 1] != b'\\';
        }
    }

    /// A quoted value runs into its neighbour, in a column whose values are always quoted.
    fn joined_at_quote(&mut self, quote: u8, field: &RawField) {
        if self.column + 1 == self.table.layout.width {
            return;
        }
        let (text, start) = (self.text, self.at);
        let is_quoted = |column| self.table.traits(column).is_always_quoted();
        let inner = text.get(start + 1..field.bytes.end).unwrap_or_default();
        let Some(first) = memchr(quote, inner).map(|len| start + 1 + len) else { return };
        let (left, right) = match field.quoting {
            Quoting::None if is_quoted(self.column + 1) && text[first - 1] != b' ' => {
                (start..first, first)
            }
            Quoting::TextAfter(close) if close == first && is_quoted(self.column) => {
                (start + 1..close, close + 1)
            }
            // With several doubled quotes, any of them could be the seam, or none.
            Quoting::Closed
                if is_quoted(self.column + 1) && memchr_iter(quote, inner).count() == 3 =>
            {
                (start + 1..first, first + 1)
            }
            _ => return,
        };
        let right = self.dialect().field_at(text, right);
        if right.is_sound() {
            self.offer_pair(text[left].into(), right.content(text), right.bytes.end, 0);
        }
    }

    fn offer_pair(&mut self, left: Cow<'t, [u8]>, right: Cow<'t, [u8]>, end: usize, fields: usize) {
        let fits =
            |column, text: &[u8]| !text.is_empty() && self.table.fit(column, text) == Fit::Usual;
        if self.ends_field(end) && fits(self.column, &left) && fits(self.column + 1, &right) {
            let cells = [left, right].map(|text| Cell { text, quoted: false }).into();
            let repair = Some(Repair::MissingDelimiter);
            self.steps.push(Step { cells, ..Step::skip(end + 1, repair, fields) });
        }
    }

    /// The field that starts at `start`, if it is unquoted and not blank.
    fn bare_field(&self, start: usize) -> Option<&'t [u8]> {
        let field = &self.text[start..self.plain_end(start)];
        let first = field.trim_ascii_start().first();
        first.filter(|&&first| Some(first) != self.dialect().quote).map(|_| field)
    }

    /// The value holds up to `surplus` delimiters.
    pub(super) fn merge_fields(&mut self, surplus: usize) {
        let Some(first) = self.bare_field(self.at) else { return };
        let mut end = self.at + first.len();
        for fields in 1..=surplus.min(MAX_STRETCH) {
            let piece = (end < self.text.len()).then(|| self.bare_field(end + 1)).flatten();
            let Some(piece) = piece else { return };
            end += 1 + piece.len();
            let (value, repair) = (&self.text[self.at..end], Some(Repair::UnquotedDelimiter));
            if self.table.fit(self.column, value) == Fit::Usual
                && let Some(step) = self.offer(value.into(), None, end, repair)
            {
                (step.fields, step.cost) = (fields, fields);
            }
        }
    }

    /// The value goes on over the end of its line.
    pub(super) fn join_lines(&mut self) {
        let rest = &self.text[self.at..];
        let len = memchr(self.dialect().delimiter, rest).unwrap_or(rest.len());
        if self.bare_field(self.at).is_some_and(|field| field.len() < len) {
            self.offer(rest[..len].into(), None, self.at + len, Some(Repair::UnquotedLineBreak));
        }
    }

    /// The field is two values, one of which has a pattern that shows where they meet.
    pub(super) fn split_field(&mut self) {
        let (table, column) = (self.table, self.column);
        let field = self.bare_field(self.at).filter(|_| column + 1 < table.layout.width);
        let Some(field) = field else { return };
        if table.fit(column, field).max(table.fit(column + 1, field)) == Fit::Usual {
            return;
        }
        let is_near_an_end = |&at: &usize| at.min(field.len() - at) <= MAX_STRETCH;
        for (left, right) in (1..field.len()).filter(is_near_an_end).map(|at| field.split_at(at)) {
            if table.traits(column).delimits(left) || table.traits(column + 1).delimits(right) {
                self.offer_pair(left.into(), right.into(), self.at + field.len(), 1);
            }
        }
    }

    /// The record has nothing for this column.
    pub(super) fn add_null(&mut self) {
        if self.table.fit(self.column, b"") == Fit::Usual {
            self.steps.push(Step {
                cells: vec![Cell { text: Cow::default(), quoted: false }],
                is_rival: !self.table.traits(self.column).is_ever_blank(),
                ..Step::skip(self.at, Some(Repair::MissingField), 1)
            });
        }
    }
}
