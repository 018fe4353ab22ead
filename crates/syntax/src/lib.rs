//! GoogleSQL's grammar.
