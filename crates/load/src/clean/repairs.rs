//! Puts repairs into words.

use loadbay_csv::repair::Repair;

use crate::notices::count;

pub(crate) fn about_repair((repair, times): (Repair, u64)) -> String {
    let (before, noun, after) = match repair {
        Repair::Nul => ("Removed", "NUL character", ""),
        Repair::ByteOrderMark => ("Removed", "byte order mark", ""),
        Repair::ReplacementCharacter => ("Replaced", "U+FFFD character", ""),
        Repair::BackslashQuote => ("Mended", "value", " with backslash-escaped quotes"),
        Repair::InnerQuote => ("Mended", "value", " with inner quotes that were not doubled"),
        Repair::StrayQuoteKept => ("Kept the stray quotes of", "value", " as text"),
        Repair::StrayQuoteRemoved => ("Removed", "stray quote", ""),
        Repair::UnclosedQuote => ("Closed", "unclosed quote", ""),
        Repair::PaddedQuote => ("Removed the spaces around", "quoted value", ""),
        Repair::UnquotedDelimiter => ("Quoted", "value", " that held the delimiter"),
        Repair::UnquotedLineBreak => ("Quoted", "value", " that held a line break"),
        Repair::SurplusField => ("Removed", "surplus empty field", ""),
        Repair::MissingField => ("Filled", "missing field", " with NULL"),
        Repair::MissingDelimiter => ("Put back", "missing delimiter", ""),
        Repair::MissingName => (
            "The header is",
            "name",
            " short, so it was filled up with blanks. Check that its names are above their columns",
        ),
    };
    format!("{before} {}{after}.", count(times, noun))
}
