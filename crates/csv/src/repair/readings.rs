//! Finds the one reading of a broken record that fits its table, if there is just one.
//!
//! Of the readings that fit the number of columns and their types, only those with the fewest
//! repairs count. If several remain, so do only those that keep every habit of the good rows.
//! A record may have faults of quoting, or too many fields, or too few; one that needs repairs of
//! two of these kinds could be made to say anything, and is left alone.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use super::Repair;
use super::profile::Fit;
use super::steps::{Cell, Place, Step, Table};
use super::write::push_field;

/// Bounds the work on one record: how many places are tried beyond one for each column, and how
/// many bytes of values are looked at beyond a few times the record.
const MAX_DETOURS: usize = 1024;
const MAX_BYTES: usize = 1 << 20;
/// A record beyond these is a row of some other table.
const MAX_MISSING_DELIMITERS: usize = 2;
const MAX_UNQUOTED_DELIMITERS: usize = 64;

pub(super) struct Mended {
    /// A sound record in the file's dialect.
    pub(super) text: Vec<u8>,
    pub(super) repairs: Vec<Repair>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct State {
    column: usize,
    at: usize,
    /// How many surplus or missing fields are yet to be accounted for.
    fields: usize,
}

/// The cheapest way to a state.
#[derive(Clone, Copy, Default)]
struct Path {
    cost: usize,
    /// Of its cells. Different repairs can give the same row.
    hash: u64,
    is_tied: bool,
    is_rival: bool,
    last_step: Option<usize>,
}

struct Search<'a, 't> {
    table: &'a Table<'a>,
    text: &'t [u8],
    /// The record's fields less the table's, or zero if its quoting hides how many it has.
    surplus: isize,
    joins_lines: bool,
    /// Each step that a path took, with the one before it.
    taken: Vec<(Step<'t>, Option<usize>)>,
}

impl Table<'_> {
    /// `text` is the record, without its line end.
    pub(super) fn mend(&self, text: &[u8], joins_lines: bool) -> Option<Mended> {
        let layout = self.layout;
        let (mut count, mut filled, mut are_sound, mut end) = (0, 0, true, None);
        for field in layout.options.dialect.fields(text, 0) {
            count += 1;
            filled += usize::from(!field.bytes.is_empty());
            are_sound &= field.is_sound();
            end = Some(field.bytes.end);
        }
        let is_countable = are_sound && end == Some(text.len());
        let surplus = if is_countable { count - layout.width as isize } else { 0 };
        let blanks = self.profile.columns.iter().filter(|traits| traits.is_ever_blank()).count();
        let is_too_short = -surplus > (blanks + MAX_MISSING_DELIMITERS) as isize;
        let is_too_long = surplus > 0 && filled > layout.width + MAX_UNQUOTED_DELIMITERS;
        if is_too_short && !layout.options.allow_jagged_rows
            || is_too_long && !layout.options.ignore_unknown_values
        {
            return None;
        }
        let mut search = Search { table: self, text, surplus, joins_lines, taken: Vec::new() };

        // Some column can always be made to go without, so a short row must keep every habit.
        let mut best = search.run(if surplus < 0 { Fit::Usual } else { Fit::Odd })?;
        if best.is_tied {
            best = search.run(Fit::Usual).filter(|usual| usual.cost == best.cost)?;
        }
        (!best.is_tied && !best.is_rival).then(|| search.write(best))
    }
}

impl<'t> Search<'_, 't> {
    /// The cheapest way through the record by steps that fit at least as well as `least`.
    fn run(&mut self, least: Fit) -> Option<Path> {
        let width = self.table.layout.width;
        let start = State { column: 0, at: 0, fields: self.surplus.unsigned_abs() };
        let end = State { column: width, at: self.text.len() + 1, fields: 0 };
        let mut paths = BTreeMap::from([(start, Path::default())]);
        let mut bytes_left = MAX_BYTES + 8 * self.text.len();
        // Every step leads to a later state, so the first has been reached in every way.
        for _ in 0..3 * width + MAX_DETOURS {
            let (from, path) = paths.pop_first()?;
            if from == end {
                return Some(path);
            }
            for step in self.steps(from).into_iter().filter(|step| step.fit >= least) {
                let bytes = step.cells.iter().map(|cell| cell.text.len()).sum();
                bytes_left = bytes_left.checked_sub(bytes)?;
                let column = from.column + step.cells.len();
                let to = State { column, at: step.next, fields: from.fields - step.fields };
                let is_end = step.next == end.at
                    && (column == width || from.at == end.at && step.cells.is_empty());
                let new = self.extend(path, step);
                let old = paths.entry(if is_end { end } else { to }).or_insert(new);
                if new.cost < old.cost {
                    *old = new;
                } else if new.cost == old.cost {
                    old.is_tied |= new.is_tied || new.hash != old.hash;
                    old.is_rival &= new.is_rival;
                }
            }
        }
        None
    }

    fn extend(&mut self, path: Path, step: Step<'t>) -> Path {
        let add = |hash: u64, cell: &Cell<'_>| {
            let mut hasher = DefaultHasher::new();
            (hash, cell).hash(&mut hasher);
            hasher.finish()
        };
        let path_after = Path {
            cost: path.cost + step.cost,
            hash: step.cells.iter().fold(path.hash, add),
            is_tied: path.is_tied,
            is_rival: path.is_rival || step.is_rival,
            last_step: Some(self.taken.len()),
        };
        self.taken.push((step, path.last_step));
        path_after
    }

    fn steps(&self, State { column, at, fields }: State) -> Vec<Step<'t>> {
        let (table, text, options) = (self.table, self.text, &self.table.layout.options);
        let (surplus, missing) = if self.surplus > 0 { (fields, 0) } else { (0, fields) };
        let mut place = Place { table, text, column, at, steps: Vec::new() };
        let is_empty = text.get(at).map_or(at == text.len(), |&it| it == options.dialect.delimiter);
        if surplus > 0 && is_empty {
            place.steps.push(Step::skip(at + 1, Some(Repair::SurplusField), 1));
        }
        if column == table.layout.width {
            place.steps.extend(self.leave_the_rest(at, surplus));
            return place.steps;
        }
        if missing > 0 {
            place.add_null();
        }
        if at > text.len() {
            let stop = Step { cost: 1, ..Step::skip(at, None, 0) };
            place.steps.extend(options.allow_jagged_rows.then_some(stop));
            return place.steps;
        }
        place.read_field();
        if missing > 0 {
            place.split_field();
        }
        // Without a quote, there is no way to write these values.
        if options.dialect.quote.is_some() {
            place.merge_fields(surplus);
            if self.joins_lines {
                place.join_lines();
            }
        }
        place.steps
    }

    /// Ends the record at `at`, after its last column.
    fn leave_the_rest(&self, at: usize, surplus: usize) -> Option<Step<'t>> {
        let (layout, rest) = (self.table.layout, &self.text[at..]);
        let step = Step::skip(self.text.len() + 1, None, 0);
        if rest.iter().all(|&byte| byte == layout.options.dialect.delimiter) {
            let fields = rest.len() + 1;
            return layout.accepts_width(layout.width + fields, || fields).then_some(step);
        }
        if layout.options.ignore_unknown_values {
            return Some(Step { cost: 1, ..step });
        }
        // The row may simply have more values. Free text would take them in.
        let is_rival = surplus > 0 && !self.table.traits(layout.width - 1).is_free_text();
        is_rival.then_some(Step { cost: surplus, is_rival, ..step })
    }

    fn write(&self, path: Path) -> Mended {
        let earlier = |&index: &usize| self.taken[index].1;
        let steps =
            std::iter::successors(path.last_step, earlier).map(|index| &self.taken[index].0);
        let steps: Vec<_> = steps.collect();
        let (dialect, mut text) = (self.table.layout.options.dialect, Vec::new());
        for cell in steps.iter().rev().flat_map(|step| &step.cells) {
            push_field(&mut text, &cell.text, cell.quoted, dialect);
            text.push(dialect.delimiter);
        }
        text.pop();
        Mended { text, repairs: steps.iter().filter_map(|step| step.repair).collect() }
    }
}
