//! Mends broken records.
