//! Reading an argument such as a zone, a format or a path once for the rows that share it.

use crate::Fallible;

/// What was last made of a text.
pub(crate) struct Memo<'a, T>(Option<(&'a str, T)>);

impl<'a, T> Memo<'a, T> {
    pub(crate) fn new() -> Self {
        Self(None)
    }

    pub(crate) fn get(
        &mut self,
        text: &'a str,
        read: impl FnOnce(&'a str) -> Fallible<T>,
    ) -> Fallible<&T> {
        self.0.take_if(|(known, _)| *known != text);
        match &mut self.0 {
            Some((_, made)) => Ok(made),
            empty => Ok(&empty.insert((text, read(text)?)).1),
        }
    }
}
