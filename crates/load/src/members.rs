//! Names that a file gives its values, as JSON keys or in a schema of its own: the columns that
//! they become, and the existing ones that they mean.

use std::collections::HashMap;

use loadbay_api::{CharacterMap, LoadConfig};
use loadbay_schema::{Field, Result, names};

use crate::naming;

/// Which names mean a column.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) enum Matching {
    /// Its own, in any case.
    #[default]
    Own,
    /// Also those that it would have been made from.
    Loose(Option<CharacterMap>),
}

/// How a load treats names that no column may have.
pub(crate) fn character_map(config: &LoadConfig, exact: bool) -> Option<CharacterMap> {
    config.column_name_character_map.or(exact.then_some(CharacterMap::Strict))
}

/// Makes the fields' names legal, but not their members'. One that changes is kept as the
/// description.
pub(crate) fn rename(fields: &mut [Field], map: Option<CharacterMap>) -> Result<()> {
    let mut fields = Vec::from_iter(fields);
    // A name that is legal already stays with its field.
    fields.sort_by_cached_key(|field| legal(&field.name, map).as_ref() != Some(&field.name));
    let written = Vec::from_iter(fields.iter().map(|field| field.name.clone()));
    for (field, column) in fields.into_iter().zip(naming::columns_for(&written, map)?) {
        (field.name, field.description) = (column.name, column.description);
    }
    Ok(())
}

fn legal(name: &str, map: Option<CharacterMap>) -> Option<String> {
    Some(naming::columns_for(&[name.into()], map).ok()?.pop()?.name)
}

/// The name that [`rename`] made the field's from, unless its description is something else.
fn written_name(field: &Field) -> Option<&String> {
    let written = field.description.as_ref()?;
    let suffix = field.name.strip_prefix(&legal(written, None)?)?;
    let is_count = suffix.strip_prefix('_').is_some_and(|it| it.parse::<usize>().is_ok());
    (suffix.is_empty() || is_count).then_some(written)
}

pub(crate) struct MemberIndex {
    /// Tells apart names that differ only in case, such as those that became `a` and `A_2`.
    by_spelling: HashMap<String, usize>,
    by_name: HashMap<String, usize>,
    by_description: HashMap<String, usize>,
    matching: Matching,
}

impl MemberIndex {
    pub(crate) fn new(fields: &[Field], matching: Matching) -> Self {
        let index = |text: fn(&Field) -> Option<&String>| {
            let numbered = fields.iter().enumerate();
            numbered.filter_map(|(at, field)| Some((names::fold(text(field)?), at))).collect()
        };
        let by_description = index(|field| field.description.as_ref());
        let mut by_spelling = HashMap::new();
        if let Matching::Loose(_) = matching {
            let numbered = || fields.iter().enumerate();
            by_spelling
                .extend(numbered().filter_map(|(at, it)| Some((written_name(it)?.clone(), at))));
            by_spelling.extend(numbered().map(|(at, it)| (it.name.clone(), at)));
        }
        Self { by_spelling, by_name: index(|field| Some(&field.name)), by_description, matching }
    }

    pub(crate) fn find(&self, name: &str) -> Option<usize> {
        let folded = names::fold(name);
        let found = self.by_spelling.get(name).or(self.by_name.get(&folded)).or_else(|| {
            let Matching::Loose(map) = self.matching else { return None };
            let legal = legal(name, map).filter(|legal| legal != name)?;
            self.by_description.get(&folded).or_else(|| self.by_name.get(&names::fold(&legal)))
        });
        found.copied()
    }
}

/// How many notices about single columns a load gives.
pub(crate) const MAX_NOTICES: usize = 20;

/// Tells of a field whose name [`rename`] changed.
pub(crate) fn note_renaming(field: &Field, path: &str, notices: &mut Vec<String>) {
    if let Some(written) = field.description.as_ref().filter(|_| notices.len() < MAX_NOTICES) {
        notices.push(format!("Column {path} is named {written:?} in the file."));
    }
}
