//! Turns a header's cells into column names, and matches them to existing ones.

use std::collections::{HashMap, HashSet};
use std::sync::{Mutex, PoisonError};

use loadbay_api::CharacterMap;
use loadbay_schema::{Error, Field, Result, Type, names};

/// A column's description holds at most this much of the header it came from.
const MAX_DESCRIPTION_CHARS: usize = 1024;
/// Leaves room in a name for a suffix such as `_10000`.
const SUFFIX_CHARS: usize = 6;

/// A column for each cell. An empty cell gives an empty name, to be [`generated`] once the type is
/// known. With a `map`, names fail or change as they do in BigQuery.
pub(crate) fn columns_for(header: &[String], map: Option<CharacterMap>) -> Result<Vec<Field>> {
    let names = match map {
        Some(map) => as_bigquery_names(header, map)?,
        None => legal_and_unique(header),
    };
    let column = |(name, cell): (String, &String)| Field {
        description: (name != *cell && map.is_none() && !cell.trim().is_empty())
            .then(|| cell.chars().take(MAX_DESCRIPTION_CHARS).collect()),
        ..Field::new(name, Type::String)
    };
    Ok(names.into_iter().zip(header).map(column).collect())
}

/// BigQuery's name for a column that has none.
pub(crate) fn generated(ty: Type, position: usize) -> String {
    let prefix = if ty == Type::Float64 { "DOUBLE" } else { ty.sql_name() };
    format!("{}_field_{position}", prefix.to_ascii_lowercase())
}

/// The position in a name that was [`generated`].
fn generated_position(name: &str) -> Option<usize> {
    name.rsplit_once("_field_")?.1.parse().ok()
}

fn replace(name: &str, keeps: impl Fn(char) -> bool) -> String {
    name.chars().map(|character| if keeps(character) { character } else { '_' }).collect()
}

fn legal(cell: &str) -> String {
    let trimmed =
        cell.trim_matches(|character: char| character.is_whitespace() || character == '\u{FEFF}');
    let mut name = replace(trimmed, |character| {
        names::is_column_char(character) && !character.is_whitespace()
    });
    while names::reserved_prefix(&name).is_some() {
        name.remove(0);
    }
    name.chars().take(names::MAX_COLUMN_CHARS).collect()
}

/// A header's cell without its punctuation. `Price ($)` and `Price (€)` get the same legal name,
/// but must not be taken for each other.
fn gist(cell: &str) -> String {
    names::fold(&cell.replace(|it: char| it.is_whitespace() || "_.,()[]/".contains(it), ""))
}

fn legal_and_unique(header: &[String]) -> Vec<String> {
    let mut names: Vec<_> = header.iter().map(|cell| legal(cell)).collect();
    // In `a,a,a_2`, the third keeps its own name.
    let mut taken: HashSet<_> = names.iter().map(|name| names::fold(name)).collect();
    let mut uses = HashMap::new();
    for name in names.iter_mut().filter(|name| !name.is_empty()) {
        let count = uses.entry(names::fold(name)).or_insert(0);
        *count += 1;
        if *count > 1 {
            let stem: String = name.chars().take(names::MAX_COLUMN_CHARS - SUFFIX_CHARS).collect();
            let numbered = (*count..).map(|number| format!("{stem}_{number}"));
            *name = { numbered }.find(|name| taken.insert(names::fold(name))).unwrap_or_default();
        }
    }
    names
}

fn as_bigquery_names(header: &[String], map: CharacterMap) -> Result<Vec<String>> {
    bigquery_names(header, map).map(|name| name.map_err(|(_, error)| error)).collect()
}

#[derive(Clone, Copy)]
pub(crate) enum NameFault {
    Illegal,
    Reserved,
    Duplicate,
}

/// BigQuery's name for each cell, or its reason to fail the job.
pub(crate) fn bigquery_names(
    header: &[String],
    map: CharacterMap,
) -> impl Iterator<Item = Result<String, (NameFault, Error)>> {
    let mut taken = HashSet::new();
    header.iter().map(move |cell| {
        let name = match map {
            CharacterMap::Strict if cell.chars().all(names::is_column_char) => cell.clone(),
            CharacterMap::Strict => {
                let error = Error::invalid_query(format!(
                    "Field name '{cell}' is not supported by the current character map. Please change your field name or use character map V2 to let the system modify the field names."
                ));
                return Err((NameFault::Illegal, error));
            }
            CharacterMap::V1 => {
                let name = replace(cell, |character| character.is_ascii_alphanumeric());
                if name.starts_with(|first: char| first.is_ascii_digit()) {
                    format!("_{name}")
                } else {
                    name
                }
            }
            CharacterMap::V2 => replace(cell, names::is_column_char),
        };
        if name.is_empty() {
            return Ok(name);
        }
        if let Err(error) = names::check_column(&name) {
            let is_reserved = names::reserved_prefix(&name).is_some();
            return Err((if is_reserved { NameFault::Reserved } else { NameFault::Illegal }, error));
        }
        if !taken.insert(names::fold(&name)) {
            let error = Error::invalid_query(format!("Duplicated field name '{name}'"));
            return Err((NameFault::Duplicate, error));
        }
        Ok(name)
    })
}

/// Finds the columns that a header names.
#[derive(Default)]
pub(crate) struct NameIndex {
    by_name: HashMap<String, usize>,
    /// For a column that detection renamed, what its header said.
    originals: HashMap<usize, String>,
    by_original: HashMap<String, usize>,
    /// Columns that got no name from their header, by the position they had in it.
    unnamed: HashMap<usize, usize>,
    /// Whether a cell also names the column that detection would have made of it.
    loose: bool,
    map: Option<CharacterMap>,
    /// The latest answer. One header is asked about several times, and most files share theirs.
    latest: Mutex<(Vec<String>, Vec<Option<usize>>)>,
}

impl NameIndex {
    pub(crate) fn new<'a>(
        columns: impl IntoIterator<Item = &'a Field>,
        loose: bool,
        map: Option<CharacterMap>,
    ) -> Self {
        let mut index = Self { loose, map, ..Self::default() };
        for (column, field) in columns.into_iter().enumerate() {
            index.by_name.insert(names::fold(&field.name), column);
            if loose {
                let was_renamed = |header: &&String| field.name.starts_with(&legal(header));
                if let Some(header) = field.description.as_ref().filter(was_renamed) {
                    index.by_original.entry(gist(header)).or_insert(column);
                    index.originals.insert(column, gist(header));
                }
                index.by_name.entry(names::fold(&legal(&field.name))).or_insert(column);
                let position =
                    generated_position(&field.name).or(field.name.is_empty().then_some(column));
                index.unnamed.extend(position.map(|position| (position, column)));
            }
        }
        index.by_name.remove("");
        index
    }

    /// For each cell, the column that it names.
    pub(crate) fn find(&self, header: &[String]) -> Vec<Option<usize>> {
        let latest = || self.latest.lock().unwrap_or_else(PoisonError::into_inner);
        if let (asked, found) = &*latest()
            && asked == header
        {
            return found.clone();
        }
        let found = self.search(header);
        *latest() = (header.to_vec(), found.clone());
        found
    }

    fn search(&self, header: &[String]) -> Vec<Option<usize>> {
        let lookup = |name: &str| self.by_name.get(&names::fold(name)).copied();
        if !self.loose {
            return header.iter().map(|cell| lookup(cell)).collect();
        }
        let mapped = self.map.and_then(|map| as_bigquery_names(header, map).ok());
        let cleaned = mapped.unwrap_or_else(|| legal_and_unique(header));
        let mut claimed = HashSet::new();
        let find = |(position, (cell, cleaned)): (usize, (&String, &String))| {
            let unnamed = self.unnamed.get(&position).copied().filter(|_| cleaned.is_empty());
            let gist = gist(cell);
            let says_the_same =
                |column: &usize| self.originals.get(column).is_none_or(|it| *it == gist);
            let by_cleaned = lookup(cleaned).filter(says_the_same);
            [lookup(cell), by_cleaned, self.by_original.get(&gist).copied(), unnamed]
                .into_iter()
                .flatten()
                .find(|&column| claimed.insert(column))
        };
        header.iter().zip(&cleaned).enumerate().map(find).collect()
    }

    /// How many cells spell out a column's name.
    pub(crate) fn count_named(&self, header: &[String]) -> usize {
        let found = self.find(header).into_iter().zip(header);
        found.filter(|(column, cell)| column.is_some() && !cell.trim().is_empty()).count()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn strings(cells: &[&str]) -> Vec<String> {
        cells.iter().map(|&cell| cell.into()).collect()
    }

    #[test]
    fn names_become_legal_and_unique() {
        let header =
            strings(&["net kg", "net.kg", " Qty ", "qty", "qty_2", "_FILE_no", "", "größe"]);
        let expected = ["net_kg", "net_kg_2", "Qty", "qty_3", "qty_2", "FILE_no", "", "größe"];
        assert_eq!(legal_and_unique(&header), expected);
        let long = strings(&[&"x".repeat(400), &"x".repeat(400)]);
        assert!(legal_and_unique(&long).iter().all(|name| names::check_column(name).is_ok()));
    }

    #[test]
    fn a_header_finds_the_columns_that_it_made() {
        let mut columns = columns_for(&strings(&["net kg", "", "a", "a"]), None).unwrap();
        columns[1].name = generated(Type::Int64, 1);
        let index = NameIndex::new(&columns, true, None);
        assert_eq!(
            index.find(&strings(&["A", "", "NET KG", "a", "b"])),
            [Some(2), Some(1), Some(0), Some(3), None]
        );
    }
}
