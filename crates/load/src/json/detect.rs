//! The columns that rows of JSON call for.

use std::collections::HashMap;

use loadbay_csv::bigquery::{Typer, widen};
use loadbay_schema::text::{DecimalMark, FieldParser, LoadFormats, SpelledNumber};
use loadbay_schema::{Error, Field, Mode, Result, Schema, Type, names};

use super::lexer::{Kind, Lexer, Parsed};

/// In order of preference.
const CANDIDATES: [Type; 9] = [
    Type::Bool,
    Type::Int64,
    Type::Float64,
    Type::Numeric,
    Type::BigNumeric,
    Type::Date,
    Type::Time,
    Type::DateTime,
    Type::Timestamp,
];

/// Judges which types can hold a value.
pub(super) enum Judge {
    /// Takes a type only if it gives every value back. It has a parser for each date or time type
    /// that may be detected, with whether that was given a format.
    Lossless(Vec<(Type, FieldParser, bool)>),
    BigQuery(Typer),
}

impl Judge {
    pub(super) fn new(formats: &LoadFormats, exact: bool) -> Self {
        if exact {
            return Self::BigQuery(Typer::new(formats));
        }
        let parsers = CANDIDATES.into_iter().filter(|ty| ty.is_temporal()).filter_map(|ty| {
            let has_format = formats.formatted_types().any(|other| other == ty);
            let parser = FieldParser::new(&Field::new("", ty), formats);
            (has_format || ty != Type::DateTime).then_some((ty, parser, has_format))
        });
        Self::Lossless(parsers.collect())
    }

    /// Rules out the types that cannot hold `text`.
    fn narrow(&self, possible: &mut Vec<Type>, kind: Kind, text: &str) {
        let parsers = match self {
            Self::Lossless(parsers) => parsers,
            Self::BigQuery(typer) => {
                let own = typer.type_of(text);
                return possible.retain(|&ty| widen(own, ty) == ty);
            }
        };
        // In quotes, `007`, `+49` and `12E3` are more likely codes than numbers.
        let number = SpelledNumber::read(text, DecimalMark::Point).filter(|number| {
            kind == Kind::Number
                || number.standard == text
                    && !number.leading_zero
                    && !text.contains(['+', 'e', 'E'])
        });
        possible.retain(|&ty| match ty {
            Type::Bool => ["true", "false"].iter().any(|word| text.eq_ignore_ascii_case(word)),
            _ if ty.is_number() => number.as_ref().is_some_and(|number| number.fits(ty)),
            _ => parsers.iter().any(|(other, parser, has_format)| {
                let may_be_moment = kind == Kind::String && (*has_format || number.is_none());
                let is_epoch = || !has_format && ty == Type::Timestamp && !text.contains(':');
                *other == ty && may_be_moment && !is_epoch() && parser.parse(text).is_ok()
            }),
        });
    }
}

/// What has been seen of the members of some objects.
#[derive(Default)]
pub(super) struct Members {
    /// In the order of first appearance.
    list: Vec<Member>,
    by_folded_key: HashMap<String, usize>,
}

struct Member {
    key: String,
    possible: Vec<Type>,
    seen: u8,
    members: Members,
}

mod seen {
    pub(super) const SCALAR: u8 = 1;
    pub(super) const OBJECT: u8 = 1 << 1;
    pub(super) const ARRAY: u8 = 1 << 2;
    /// A value outside an array.
    pub(super) const SINGLE: u8 = 1 << 3;
    /// What only a JSON column holds: an array with an array or a null, or too deep an object.
    pub(super) const IRREGULAR: u8 = 1 << 4;
}

impl Members {
    /// A row that is not JSON says nothing. It is for the load to report.
    pub(super) fn observe_row(&mut self, row: &str, judge: &Judge, scratch: &mut String) {
        if Lexer::new(row).row(|lexer| lexer.skip(scratch).map(drop)).is_ok() {
            let _ = Lexer::new(row).row(|lexer| self.observe(lexer, 0, judge, scratch));
        }
    }

    /// `depth` counts the records around the members.
    fn observe(
        &mut self,
        lexer: &mut Lexer<'_>,
        depth: usize,
        judge: &Judge,
        scratch: &mut String,
    ) -> Parsed {
        let mut next = 0;
        lexer.object(|lexer| {
            let key = lexer.key(scratch)?;
            let is_next = self.list.get(next).is_some_and(|member| member.key == key);
            let Some(index) = is_next.then_some(next).or_else(|| self.place(key)) else {
                return lexer.skip(scratch).map(drop);
            };
            next = index + 1;
            let member = &mut self.list[index];
            match lexer.kind()? {
                Kind::Null => lexer.skip(scratch).map(drop),
                Kind::Array => {
                    member.seen |= seen::ARRAY;
                    lexer.array(|lexer| member.observe(lexer, depth, judge, scratch))
                }
                _ => {
                    member.seen |= seen::SINGLE;
                    member.observe(lexer, depth, judge, scratch)
                }
            }
        })
    }

    /// Finds or adds a member. One more than a table may have is enough to refuse the file.
    fn place(&mut self, key: &str) -> Option<usize> {
        let folded = names::fold(key);
        let found = self.by_folded_key.get(&folded).copied();
        if found.is_some() || self.list.len() > Schema::MAX_COLUMNS {
            return found;
        }
        self.by_folded_key.insert(folded, self.list.len());
        let possible = CANDIDATES.into();
        self.list.push(Member { key: key.into(), possible, seen: 0, members: Self::default() });
        Some(self.list.len() - 1)
    }

    /// Adds what was seen of later rows.
    pub(super) fn merge(&mut self, later: Self) {
        for theirs in later.list {
            let Some(index) = self.place(&theirs.key) else { continue };
            let mine = &mut self.list[index];
            mine.seen |= theirs.seen;
            mine.possible.retain(|ty| theirs.possible.contains(ty));
            mine.members.merge(theirs.members);
        }
    }

    /// How many members there are, at all depths.
    pub(super) fn count(&self) -> usize {
        self.list.iter().map(|member| 1 + member.members.count()).sum()
    }

    /// The fields, named by their keys.
    pub(super) fn into_fields(self, judge: &Judge) -> Result<Vec<Field>> {
        self.list.into_iter().map(|member| member.into_field(judge)).collect()
    }
}

impl Member {
    fn observe(
        &mut self,
        lexer: &mut Lexer<'_>,
        depth: usize,
        judge: &Judge,
        scratch: &mut String,
    ) -> Parsed {
        match lexer.kind()? {
            Kind::Object if depth < Schema::MAX_DEPTH => {
                self.seen |= seen::OBJECT;
                self.members.observe(lexer, depth + 1, judge, scratch)
            }
            Kind::Object | Kind::Array | Kind::Null => {
                self.seen |= seen::IRREGULAR;
                lexer.skip(scratch).map(drop)
            }
            kind => {
                self.seen |= seen::SCALAR;
                let text = lexer.scalar(kind, scratch)?;
                if !self.possible.is_empty() {
                    judge.narrow(&mut self.possible, kind, text);
                }
                Ok(())
            }
        }
    }

    fn into_field(self, judge: &Judge) -> Result<Field> {
        let saw = |all: u8| self.seen & all == all;
        let is_empty_record = saw(seen::OBJECT) && self.members.list.is_empty();
        let is_mixed = saw(seen::SCALAR | seen::OBJECT) || saw(seen::ARRAY | seen::SINGLE);
        let mut field = Field::new(self.key, Type::String);
        match judge {
            Judge::Lossless(_) if is_empty_record || is_mixed || saw(seen::IRREGULAR) => {
                return Ok(Field { ty: Type::Json, ..field });
            }
            Judge::BigQuery(_) if is_empty_record => {
                let name = field.name;
                return Err(Error::invalid(format!(
                    "Unsupported empty struct type for field '{name}'"
                )));
            }
            _ if saw(seen::OBJECT) => {
                (field.ty, field.fields) = (Type::Struct, self.members.into_fields(judge)?);
            }
            _ if saw(seen::SCALAR) => field.ty = self.possible.first().copied().unwrap_or(field.ty),
            _ => {}
        }
        field.mode = if saw(seen::ARRAY) { Mode::Repeated } else { Mode::Nullable };
        Ok(field)
    }
}
