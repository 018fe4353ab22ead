//! What Tab offers at the prompt. A name that cannot be looked up is simply not offered.

use loadbay_api::Backend;
use loadbay_functions::FUNCTIONS;
use loadbay_schema::{DatasetRef, TableRef};
use loadbay_syntax::{identifier, keywords};

/// The words after which a table is named.
const BEFORE_TABLE: [&str; 10] =
    ["DELETE", "FROM", "INSERT", "INTO", "JOIN", "MERGE", "TABLE", "UPDATE", "USING", "VIEW"];

pub(super) struct Completion<'a> {
    pub(super) backend: &'a dyn Backend,
    pub(super) project_id: &'a str,
    pub(super) default_dataset: Option<&'a DatasetRef>,
}

impl Completion<'_> {
    /// Where the word before `cursor` starts, and what could take its place.
    pub(super) fn at(&self, text: &str, cursor: usize) -> (usize, Vec<String>) {
        let before = text[..cursor].trim_end_matches(is_in_path);
        let path = &text[before.len()..cursor];
        let start = path.rfind(|c| !is_in_word(c)).map_or(0, |at| at + 1);
        let (typed, is_quoted) = (&path[start..], path.matches('`').count() % 2 == 1);
        let qualifier = path[..start].replace('`', "");

        let wants_table = paths(before).last().is_some_and(precedes_table);
        let names = match qualifier.strip_suffix('.') {
            Some(qualifier) => match self.tables(qualifier) {
                tables if tables.is_empty() && !wants_table => self.columns(text),
                tables => tables,
            },
            None if wants_table => self.datasets_and_tables(),
            None => [self.columns(text), self.datasets_and_tables()].concat(),
        };
        let fits = |name: &str| name.to_lowercase().starts_with(&typed.to_lowercase());
        let names = names.into_iter().filter(|name| fits(name));
        let mut found =
            Vec::from_iter(names.map(|name| if is_quoted { name } else { identifier(&name) }));
        if start == 0 && !typed.is_empty() {
            let functions = FUNCTIONS.iter().map(|function| function.name).filter(|_| !wants_table);
            let words = keywords().chain(functions).filter(|word| fits(word));
            let is_lower = typed.starts_with(char::is_lowercase);
            if !wants_table || found.is_empty() {
                found.extend(words.map(|it| if is_lower { it.to_lowercase() } else { it.into() }));
            }
        }
        found.sort();
        found.dedup();
        (before.len() + start, found)
    }

    fn datasets_and_tables(&self) -> Vec<String> {
        let datasets = self.backend.list_datasets(self.project_id).unwrap_or_default().into_iter();
        let datasets = datasets.map(|it| it.dataset_reference).filter(|it| !it.is_hidden());
        let tables = self.default_dataset.into_iter().flat_map(|it| self.tables(&it.to_string()));
        datasets.map(|it| it.dataset_id).chain(tables).collect()
    }

    fn tables(&self, dataset: &str) -> Vec<String> {
        let (project, dataset) =
            dataset.rsplit_once([':', '.']).unwrap_or((self.project_id, dataset));
        let tables = self.backend.list_tables(&DatasetRef::new(project, dataset));
        tables.into_iter().flatten().map(|table| table.table_reference.table_id).collect()
    }

    /// Those of the tables that `text` names, before the cursor or after it.
    fn columns(&self, text: &str) -> Vec<String> {
        let named = paths(text).zip(paths(text).skip(1)).filter(|(word, _)| precedes_table(word));
        let tables = named.filter_map(|(_, path)| {
            let path = path.replace('`', "");
            match self.default_dataset {
                Some(dataset) if !path.contains('.') => Some(dataset.table(path)),
                _ => TableRef::parse(&path, self.project_id).ok(),
            }
        });
        let schemas = tables.filter_map(|table| self.backend.get_table(&table).ok()?.schema);
        schemas.flat_map(|schema| schema.fields).map(|field| field.name).collect()
    }
}

fn is_in_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

fn is_in_path(c: char) -> bool {
    is_in_word(c) || matches!(c, '.' | '`' | '-')
}

fn paths(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c| !is_in_path(c)).filter(|path| !path.is_empty())
}

fn precedes_table(word: &str) -> bool {
    BEFORE_TABLE.iter().any(|it| word.eq_ignore_ascii_case(it))
}

#[cfg(test)]
mod tests {
    use loadbay_api::{Dataset, Table};
    use loadbay_schema::Schema;
    use loadbay_warehouse::Warehouse;

    use super::*;

    #[test]
    fn what_is_offered_depends_on_the_place() {
        let folder = tempfile::tempdir().unwrap();
        let backend = &Warehouse::open(folder.path()).unwrap();
        let hr = DatasetRef::new("p", "hr");
        let schema = Schema::parse_inline("name,net kg,hired:DATE").ok();
        let table = Table { table_reference: hr.table("staff"), schema, ..Table::default() };
        backend.insert_dataset(&Dataset { dataset_reference: hr, ..Dataset::default() }).unwrap();
        backend.insert_table(&table).unwrap();
        let offers = |marked: &str| {
            let completion = Completion { backend, project_id: "p", default_dataset: None };
            completion.at(&marked.replace('|', ""), marked.find('|').unwrap()).1
        };
        assert_eq!(offers("sele|"), ["select"]);
        assert_eq!(offers("SELECT COALE|"), ["COALESCE"]);
        assert_eq!(offers("SELECT * FROM h|"), ["hr"]);
        assert_eq!(offers("SELECT * FROM `p.hr.s|"), ["staff"]);
        assert_eq!(offers("SELECT s.n| FROM hr.staff s"), ["`net kg`", "name"]);
        assert_eq!(offers("UPDATE hr.staff SET hi|"), ["hired"]);
        assert!(offers("SELECT * FROM absent.|").is_empty());
    }
}
