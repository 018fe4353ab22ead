//! Finds the member that a key names.

use std::collections::HashMap;

use loadbay_schema::{Field, names};

use super::lexer::{Lexer, Parsed};
use crate::members::{Matching, MemberIndex};

/// Bounds what is remembered of keys, however many a file has.
const MAX_SPELLINGS: usize = 1024;

/// Rows mostly list their keys as the row before did, so each key is first expected to be the one
/// that followed last time. That takes one comparison and no decoding.
pub(super) struct Keys {
    index: MemberIndex,
    /// What has been looked up before, as it was written, through the colon.
    spellings: HashMap<String, Option<usize>>,
    /// What last came first, then what last came after each member.
    expected: Vec<Option<(String, usize)>>,
}

impl Keys {
    pub(super) fn new(fields: &[Field], matching: Matching) -> Self {
        let expected = vec![None; fields.len() + 1];
        Self { index: MemberIndex::new(fields, matching), spellings: HashMap::new(), expected }
    }

    /// Consumes a key and its colon. It gives the member, or the key if that names none.
    #[inline(always)]
    pub(super) fn read<'a: 's, 's>(
        &mut self,
        lexer: &mut Lexer<'a>,
        previous: Option<usize>,
        scratch: &'s mut String,
    ) -> Parsed<Result<usize, &'s str>> {
        let slot = previous.map_or(0, |member| member + 1);
        match &self.expected[slot] {
            Some((written, member)) if lexer.eat_text(written) => Ok(Ok(*member)),
            _ => self.look_up(lexer, slot, scratch),
        }
    }

    fn look_up<'a: 's, 's>(
        &mut self,
        lexer: &mut Lexer<'a>,
        slot: usize,
        scratch: &'s mut String,
    ) -> Parsed<Result<usize, &'s str>> {
        let start = lexer.at;
        let key = lexer.key(scratch)?;
        let written = lexer.since(start);
        let found = self.spellings.get(written).copied().unwrap_or_else(|| {
            let found = self.index.find(key);
            let has_room = self.spellings.len() < MAX_SPELLINGS + 2 * self.expected.len();
            if has_room && written.len() <= names::MAX_COLUMN_CHARS {
                self.spellings.insert(written.into(), found);
            }
            found
        });
        let Some(member) = found else { return Ok(Err(key)) };
        let expected = self.expected[slot].get_or_insert_default();
        written.clone_into(&mut expected.0);
        expected.1 = member;
        Ok(Ok(member))
    }
}
