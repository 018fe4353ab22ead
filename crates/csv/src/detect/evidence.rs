//! Which types and spellings would hold every value of a column without loss.
//!
//! Evidence only ever narrows, so it can be gathered by many threads in any order and merged.

use loadbay_schema::Type;
use loadbay_schema::text::{
    DateOrder, DecimalMark, FieldParser, SpelledMoment, SpelledNumber, Spelling,
};

use crate::{Layout, Options};

const MARKS: [DecimalMark; 2] = [DecimalMark::Point, DecimalMark::Comma];
const ORDERS: [DateOrder; 2] = [DateOrder::DayFirst, DateOrder::MonthFirst];
/// In order of preference.
const NUMBERS: [Type; 4] = [Type::Int64, Type::Float64, Type::Numeric, Type::BigNumeric];
const MOMENTS: [Type; 4] = [Type::Date, Type::Time, Type::DateTime, Type::Timestamp];

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
struct Types(u16);

impl Types {
    fn of(types: impl IntoIterator<Item = Type>) -> Self {
        Self(types.into_iter().fold(0, |bits, ty| bits | 1 << ty as u16))
    }

    fn has(self, ty: Type) -> bool {
        self.0 >> ty as u16 & 1 == 1
    }

    fn any(self) -> bool {
        self.0 != 0
    }

    fn first(self, types: [Type; 4]) -> Option<Type> {
        types.into_iter().find(|&ty| self.has(ty))
    }
}

/// A set of the spellings in [`Self::ALL`].
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct BoolWords(pub(crate) u16);

impl BoolWords {
    /// Those that mean true are at even positions.
    pub(crate) const ALL: [&str; 10] = ["true", "false", "yes", "no", "t", "f", "y", "n", "1", "0"];
    pub(crate) const TRUE: u16 = 0b01_0101_0101;

    /// Digits are left out: a column of them holds numbers.
    pub(super) fn of(text: &str) -> Self {
        let position = Self::ALL[..8].iter().position(|word| text.eq_ignore_ascii_case(word));
        Self(position.map_or(0, |position| 1 << position))
    }

    /// `no` alone may be Norway, `F` a grade, and `F` with `Y` anything.
    fn are_convincing(self) -> bool {
        let (words, t_or_f, y_or_n) = (self.0 & 0x0F, self.0 & 0x30, self.0 & 0xC0);
        let both_values = self.0 & Self::TRUE != 0 && self.0 & !Self::TRUE != 0;
        self.0 <= 0b11 || both_values && (words != 0 || t_or_f == 0 || y_or_n == 0)
    }
}

/// Things seen in a column that bear on what its values mean.
mod seen {
    pub(super) const VALUE: u16 = 1;
    /// A value that is one number with a decimal point and another with a decimal comma.
    pub(super) const TWO_NUMBERS: u16 = 1 << 1;
    pub(super) const COMMA: u16 = 1 << 2;
    /// A value that is a different date in each order.
    pub(super) const TWO_DATES: u16 = 1 << 3;
    pub(super) const SHORT_YEAR: u16 = 1 << 4;
    pub(super) const LEADING_ZERO: u16 = 1 << 5;
    /// A number that does not look like a code, as `+49`, `12E3` or `Nan` do.
    pub(super) const PLAIN_NUMBER: u16 = 1 << 6;
    /// A value such as `192.168.100.200`.
    pub(super) const ADDRESS: u16 = 1 << 7;
    /// Any other value that needs a decimal comma to be a number.
    pub(super) const COMMA_NUMBER: u16 = 1 << 8;
    /// In an audit, a value that BigQuery takes only as text until it is rewritten.
    pub(super) const REWRITING: u16 = 1 << 9;
    /// In a FLOAT column, a whole number of more digits than it is sure to keep.
    pub(super) const LONG_INTEGER: u16 = 1 << 10;
    /// In a TIMESTAMP column, a number.
    pub(super) const SECONDS: u16 = 1 << 11;
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Evidence {
    /// A table's column has its type, and only its spelling is open. A value that fits no spelling
    /// is then a bad record, not evidence.
    fixed: Option<Type>,
    /// The types that are still possible with each of [`MARKS`], and with each of [`ORDERS`].
    by_mark: [Types; 2],
    by_order: [Types; 2],
    /// BOOL, and the types that were given a format.
    others: Types,
    bool_words: BoolWords,
    seen: u16,
}

/// What a file's other columns, or its delimiter, say about the spellings that its writer uses.
#[derive(Debug, Clone, Copy)]
pub struct Habits {
    marks: [bool; 2],
    orders: [bool; 2],
    /// Files are written with semicolons where the comma is taken, so `1.234` may be whole.
    semicolons: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Decision {
    pub ty: Type,
    pub spelling: Spelling,
    pub doubt: Option<Doubt>,
}

/// Why a column's values may not be what they seem.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Doubt {
    DecimalMark,
    DateOrder,
    ShortYear,
    /// Zero-padded numbers in a column whose type is fixed.
    LeadingZeros,
    /// Whole numbers that a FLOAT column may round.
    LongIntegers,
    /// Numbers, which a TIMESTAMP column takes for seconds since 1970.
    Seconds,
}

/// The values that a kernel may convert unseen, because they could not narrow the evidence.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Limits {
    /// Ten to the most fraction digits.
    pub(crate) largest_unit: f64,
    /// Only numbers that would come back from a FLOAT as they were written.
    pub(crate) round_trip: bool,
    pub(crate) bool_words: BoolWords,
}

impl Limits {
    pub(crate) const NONE: Self =
        Self { largest_unit: f64::INFINITY, round_trip: false, bool_words: BoolWords(u16::MAX) };
}

/// What other programs write for a missing value.
pub(crate) fn is_null_word(trimmed: &str) -> bool {
    trimmed == r"\N"
        || ["NA", "N/A", "#N/A", "NULL"].iter().any(|word| trimmed.eq_ignore_ascii_case(word))
}

impl Evidence {
    /// Nothing seen yet. `fixed` is the column's type, if that is not open.
    pub fn new(fixed: Option<Type>, options: &Options) -> Self {
        let allowed = |ty: &Type| fixed.is_none_or(|fixed| fixed == *ty);
        let formatted = Types::of(options.formats.formatted_types());
        let numbers = Types::of(NUMBERS.into_iter().filter(allowed));
        let moments =
            Types::of(MOMENTS.into_iter().filter(allowed).filter(|&ty| !formatted.has(ty)));
        let unless = |ruled_out: bool, types| if ruled_out { Types::default() } else { types };
        Self {
            fixed,
            by_mark: MARKS.map(|mark| {
                unless(options.decimal_mark.is_some_and(|given| given != mark), numbers)
            }),
            by_order: ORDERS.map(|order| {
                unless(options.date_order.is_some_and(|given| given != order), moments)
            }),
            others: unless(fixed.is_some(), Types(formatted.0 | Types::of([Type::Bool]).0)),
            bool_words: BoolWords::default(),
            seen: 0,
        }
    }

    pub fn is_fixed(&self) -> bool {
        self.fixed.is_some()
    }

    /// Whether an audit saw a value that BigQuery takes only as text until it is rewritten.
    pub fn needs_rewriting(&self) -> bool {
        self.seen & seen::REWRITING != 0
    }

    pub(crate) fn note_rewriting(&mut self) {
        self.seen |= seen::REWRITING;
    }

    /// Whether any value could still change the decision.
    pub fn is_open(&self) -> bool {
        self.by_mark.iter().chain(&self.by_order).any(|types| types.any()) || self.others.any()
    }

    /// Whether `parser` reads `text` in any of the spellings that are still possible.
    pub(crate) fn admits(&self, parser: &FieldParser, text: &str) -> bool {
        let marks = MARKS.into_iter().zip(self.by_mark).filter(|(_, types)| types.any());
        let orders = ORDERS.into_iter().zip(self.by_order).filter(|(_, types)| types.any());
        (marks.map(|(mark, _)| Spelling { mark, order: None }))
            .chain(orders.map(|(order, _)| Spelling { order: Some(order), ..Spelling::default() }))
            .any(|spelling| parser.parse_spelled(text, spelling).is_ok())
    }

    pub fn merge(&mut self, other: &Self) {
        let mine = self.by_mark.iter_mut().chain(&mut self.by_order).chain([&mut self.others]);
        for (mine, theirs) in
            mine.zip(other.by_mark.iter().chain(&other.by_order).chain([&other.others]))
        {
            mine.0 &= theirs.0;
        }
        self.bool_words.0 |= other.bool_words.0;
        self.seen |= other.seen;
    }

    /// Takes a value that is trimmed and not NULL.
    pub(crate) fn observe(&mut self, text: &str, layout: &Layout) {
        let (formats, options) = (&layout.formats, &layout.options);
        self.seen |= seen::VALUE;
        if self.by_mark.iter().any(|types| types.any()) {
            self.observe_number(
                text,
                options.dialect.delimiter == b',' && options.decimal_mark.is_none(),
            );
        }
        if self.by_order.iter().any(|types| types.any()) {
            self.observe_moment(text);
        }
        if self.others.any() {
            let word = BoolWords::of(text);
            self.bool_words.0 |= word.0;
            let parsed = formats
                .iter()
                .filter(|(ty, parser)| self.others.has(*ty) && parser.parse(text).is_ok());
            let holding = parsed.map(|(ty, _)| *ty).chain((word.0 != 0).then_some(Type::Bool));
            self.others.0 &= Types::of(holding).0;
        }
    }

    /// With `plain_points`, `1.250` means what it says, as it does in a comma-separated file.
    fn observe_number(&mut self, text: &str, plain_points: bool) {
        // A fixed column must tell a number in a ruled-out spelling from text.
        let read = |index: usize| {
            (self.is_fixed() || self.by_mark[index].any())
                .then(|| SpelledNumber::read(text, MARKS[index]))
                .flatten()
        };
        let is_plain =
            || plain_points && text.contains('.') && SpelledNumber::read(text, MARKS[0]).is_some();
        let numbers = [read(0), read(1).filter(|_| !is_plain())];
        let Some(number) = numbers.iter().flatten().next() else {
            if !self.is_fixed() {
                let word = text.trim_start_matches(['+', '-']);
                let special =
                    ["nan", "inf", "infinity"].iter().any(|name| word.eq_ignore_ascii_case(name));
                let usual = matches!(word, "NaN" | "nan" | "inf" | "Inf" | "Infinity");
                let kept =
                    Types::of((special && text.len() <= word.len() + 1).then_some(Type::Float64));
                self.by_mark.iter_mut().for_each(|types| types.0 &= kept.0);
                self.seen |= if usual { seen::PLAIN_NUMBER } else { 0 };
            }
            return;
        };

        let dialled = number.whole && text.starts_with('+');
        let coded = text.contains('E') && text.bytes().all(|byte| byte.is_ascii_alphanumeric());
        let address = || text.parse::<std::net::Ipv4Addr>().is_ok();
        let flags = [
            (matches!(&numbers, [Some(a), Some(b)] if a.standard != b.standard), seen::TWO_NUMBERS),
            (text.contains(','), seen::COMMA),
            (number.leading_zero, seen::LEADING_ZERO),
            (
                self.fixed == Some(Type::Float64) && number.whole && !number.fits(Type::Float64),
                seen::LONG_INTEGER,
            ),
            (!dialled && !coded, seen::PLAIN_NUMBER),
        ];
        self.seen |=
            flags.iter().fold(0, |all, &(holds, flag)| if holds { all | flag } else { all });
        if numbers[0].is_none() && text.contains(['.', ',']) {
            self.seen |= if address() { seen::ADDRESS } else { seen::COMMA_NUMBER };
        }

        let is_code = number.leading_zero || dialled && number.standard.len() > 7;
        for (types, number) in self.by_mark.iter_mut().zip(&numbers) {
            *types = match number {
                Some(_) if self.fixed.is_some() => *types,
                Some(number) if !is_code => {
                    Types::of(NUMBERS.into_iter().filter(|&ty| types.has(ty) && number.fits(ty)))
                }
                _ => Types::default(),
            };
        }
    }

    fn observe_moment(&mut self, text: &str) {
        let day_first = SpelledMoment::read(text, DateOrder::DayFirst);
        let either_order = day_first.as_ref().is_some_and(|moment| !moment.order_matters);
        let month_first =
            (!either_order).then(|| SpelledMoment::read(text, DateOrder::MonthFirst)).flatten();
        let moments = [&day_first, if either_order { &day_first } else { &month_first }];
        match moments.into_iter().flatten().next() {
            Some(moment) if moment.short_year && self.is_fixed() => {
                return self.seen |= seen::SHORT_YEAR;
            }
            Some(moment) if moment.short_year => self.seen |= seen::SHORT_YEAR,
            None if self.is_fixed() => {
                let is_seconds = self.fixed == Some(Type::Timestamp) && text.parse::<f64>().is_ok();
                return self.seen |= if is_seconds { seen::SECONDS } else { 0 };
            }
            _ => {}
        }
        if day_first.is_some() && month_first.is_some() {
            self.seen |= seen::TWO_DATES;
        }
        for (types, moment) in self.by_order.iter_mut().zip(moments) {
            types.0 &= Types::of(moment.as_ref().map(|moment| self.fixed.unwrap_or(moment.ty))).0;
        }
    }

    /// For a column that is being read with `spelling`.
    pub(crate) fn limits(&self, spelling: Spelling) -> Limits {
        let index = usize::from(spelling.mark == DecimalMark::Comma);
        let (types, open) = (self.by_mark[index], !self.is_fixed());
        let largest_unit = match () {
            () if self.by_mark[1 - index].any() => 1.0,
            () if open && types.has(Type::Numeric) => 1e9,
            () if open && types.has(Type::BigNumeric) => 1e38,
            () => f64::INFINITY,
        };
        let round_trip = types.has(Type::Float64);
        let bool_words = if open { self.bool_words } else { Limits::NONE.bool_words };
        Limits { largest_unit, round_trip, bool_words }
    }

    pub fn decide(&self, habits: Habits) -> Decision {
        let saw = |flags: u16| self.seen & flags != 0;
        let plain = Decision {
            ty: self.fixed.unwrap_or(Type::String),
            spelling: Spelling::default(),
            doubt: None,
        };
        let doubtful = |doubt| Decision { doubt: Some(doubt), ..plain };
        let typed = |ty: Option<Type>, spelling| Decision {
            ty: ty.unwrap_or(plain.ty),
            spelling,
            doubt: None,
        };
        if !saw(seen::VALUE) && !self.is_fixed() {
            return plain;
        }
        if let Some(ty) = self.others.first(MOMENTS) {
            return Decision { ty, ..plain };
        }
        if self.others.has(Type::Bool) {
            return typed(
                self.bool_words.are_convincing().then_some(Type::Bool),
                Spelling::default(),
            );
        }

        if self.holds_numbers() {
            let index = match choose(self.by_mark, saw(seen::TWO_NUMBERS), habits.marks) {
                Some(index) => index,
                None if saw(seen::COMMA) || habits.semicolons => {
                    return doubtful(Doubt::DecimalMark);
                }
                None => 0,
            };
            let spelling = Spelling { mark: MARKS[index], order: None };
            let doubt = (saw(seen::LEADING_ZERO).then_some(Doubt::LeadingZeros))
                .or(saw(seen::LONG_INTEGER).then_some(Doubt::LongIntegers));
            return Decision { doubt, ..typed(self.by_mark[index].first(NUMBERS), spelling) };
        }

        if self.by_order.iter().any(|types| types.any()) {
            return match choose(self.by_order, saw(seen::TWO_DATES), habits.orders) {
                _ if saw(seen::SHORT_YEAR) && !self.is_fixed() => doubtful(Doubt::ShortYear),
                None => doubtful(Doubt::DateOrder),
                Some(index) => {
                    let settled = saw(seen::TWO_DATES) || !self.by_order[1 - index].any();
                    let spelling =
                        Spelling { order: settled.then_some(ORDERS[index]), ..plain.spelling };
                    let doubt = (saw(seen::SHORT_YEAR).then_some(Doubt::ShortYear))
                        .or(saw(seen::SECONDS).then_some(Doubt::Seconds));
                    Decision { doubt, ..typed(self.by_order[index].first(MOMENTS), spelling) }
                }
            };
        }
        plain
    }

    fn holds_numbers(&self) -> bool {
        let addresses = self.seen & (seen::ADDRESS | seen::COMMA_NUMBER) == seen::ADDRESS;
        self.by_mark.iter().any(|types| types.any())
            && (self.is_fixed() || self.seen & seen::PLAIN_NUMBER != 0 && !addresses)
    }
}

/// Which of two spellings to read a column with, or none if that would be a guess.
fn choose(possible: [Types; 2], matters: bool, habits: [bool; 2]) -> Option<usize> {
    match (possible.map(Types::any), habits) {
        ([false, true], _) => Some(1),
        ([true, false], _) => Some(0),
        _ if !matters => Some(0),
        (_, [true, false]) => Some(0),
        (_, [false, true]) => Some(1),
        _ => None,
    }
}

impl Habits {
    pub fn of<'a>(columns: impl IntoIterator<Item = &'a Evidence>, delimiter: u8) -> Self {
        let mut habits =
            Self { marks: [false; 2], orders: [false; 2], semicolons: delimiter == b';' };
        let note = |habit: &mut [bool; 2], possible: [Types; 2]| {
            let [first, second] = possible.map(Types::any);
            *habit = [habit[0] | (first & !second), habit[1] | (second & !first)];
        };
        for column in columns {
            if column.holds_numbers() {
                note(&mut habits.marks, column.by_mark);
            }
            if column.seen & seen::SHORT_YEAR == 0 {
                note(&mut habits.orders, column.by_order);
            }
        }
        // In a comma-separated file, a quoted `1,2` is too slight a sign to speak for other columns.
        if delimiter == b',' && habits.marks[1] {
            habits.marks = [true; 2];
        }
        habits
    }
}
