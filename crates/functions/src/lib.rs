//! GoogleSQL's types, coercions and functions.
