//! Functions of JSON.

use crate::Function;

pub(crate) static FUNCTIONS: &[Function] = &[];
