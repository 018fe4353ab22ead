//! Reading an argument such as a zone, a format or a path once for the rows that share it.

use crate::Fallible;

/// What was last made of one or more arguments.
pub(crate) struct Memo<K, T>(Option<(K, T)>);

impl<K: PartialEq + Copy, T> Memo<K, T> {
    pub(crate) fn new() -> Self {
        Self(None)
    }

    pub(crate) fn get(&mut self, key: K, read: impl FnOnce(K) -> Fallible<T>) -> Fallible<&T> {
        self.0.take_if(|(known, _)| *known != key);
        match &mut self.0 {
            Some((_, made)) => Ok(made),
            empty => Ok(&empty.insert((key, read(key)?)).1),
        }
    }
}
