//! Gathers Loadbay's own evidence on each column's type while BigQuery's reading is audited.

use loadbay_csv::detect::{Decision, Habits};
use loadbay_csv::{ColumnPlan, Evidence, Input, Layout};
use loadbay_schema::Result;
use loadbay_schema::text::Spelling;

use crate::Load;
use crate::columns::ColumnSet;

/// Loadbay's guess for each of a load's columns, or for none.
#[derive(Default)]
pub(super) struct Witnesses {
    guesses: Vec<ColumnPlan>,
    /// For each guess that could yet change, the column of a layout that gathers its evidence.
    /// Where the guess is what BigQuery reads anyway, that is the load's own column.
    gatherers: Vec<Option<usize>>,
}

impl Witnesses {
    /// Guesses from the rows ahead, which `layout` reads as BigQuery does.
    pub(super) fn new(load: &Load, layout: &Layout, input: &mut Input) -> Result<Self> {
        let count = layout.columns().count();
        let mut columns = ColumnSet::unknown(count, layout.options());
        columns.guess(load, input, |columns, _| {
            let positions = layout.columns().map(|(_, position)| position);
            let columns = columns.plans.iter().cloned().zip(positions);
            Ok(Layout::new(columns, layout.width(), layout.options().clone()))
        })?;
        let mut added = count..;
        let pairs = columns.plans.iter().zip(layout.columns()).enumerate();
        let gatherers = pairs.map(|(column, (guess, (field, _)))| {
            let agrees = guess.field.ty == field.ty && guess.spelling == Some(Spelling::default());
            guess.evidence.filter(Evidence::is_open)?;
            if agrees { Some(column) } else { added.next() }
        });
        Ok(Self { gatherers: gatherers.collect(), guesses: columns.plans })
    }

    /// `layout`, gathering evidence as well.
    pub(super) fn attend(&self, layout: &Layout) -> Layout {
        let declared = layout.columns().map(|(field, at)| (ColumnPlan::declared(field), at));
        let mut columns = Vec::from_iter(declared);
        for (column, (guess, gatherer)) in self.guesses.iter().zip(&self.gatherers).enumerate() {
            match *gatherer {
                Some(own) if own == column => columns[column].0.evidence = guess.evidence,
                Some(_) => columns.push((guess.clone(), columns[column].1)),
                None => {}
            }
        }
        Layout::new(columns, layout.width(), layout.options().clone())
    }

    /// Takes in what each thread's reader has seen.
    pub(super) fn decide<'a>(
        &self,
        seen: impl Iterator<Item = &'a [Option<Evidence>]>,
        delimiter: u8,
    ) -> Vec<(Evidence, Decision)> {
        let mut all = Vec::from_iter(self.guesses.iter().filter_map(|guess| guess.evidence));
        for seen in seen {
            for (evidence, gatherer) in all.iter_mut().zip(&self.gatherers) {
                let found = gatherer.and_then(|column| *seen.get(column)?);
                found.iter().for_each(|found| evidence.merge(found));
            }
        }
        let habits = Habits::of(&all, delimiter);
        all.into_iter().map(|evidence| (evidence, evidence.decide(habits))).collect()
    }
}
