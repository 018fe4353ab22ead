//! Functions of characters: their case, their normal forms and their numbers.

use std::iter::repeat_n;

use arrow::array::ArrayRef;
use caseless::Caseless;
use loadbay_schema::Type;
use loadbay_schema::text::shown;
use unicode_normalization::UnicodeNormalization;

use super::column::{twins, write};
use crate::kernel::Call;
use crate::signature::Param::{ArrayOf, Keyword};
use crate::signature::{
    BYTES, Function, INT64, Invocation, Overload, Param, STRING, build, kernel,
};
use crate::values::List;
use crate::{Fallible, Typed};

pub(super) static FUNCTIONS: &[Function] = &[
    Function {
        name: "LOWER",
        summary: "In lower case: by Unicode for STRING, by ASCII for BYTES.",
        overloads: &[
            kernel(&[STRING], STRING, |call| {
                change_case(call, str::make_ascii_lowercase, str::to_lowercase)
            }),
            kernel(&[BYTES], BYTES, |call| call.map(|bytes: &[u8]| Ok(bytes.to_ascii_lowercase()))),
        ],
    },
    Function {
        name: "UPPER",
        summary: "In upper case: by Unicode for STRING, by ASCII for BYTES.",
        overloads: &[
            kernel(&[STRING], STRING, |call| {
                change_case(call, str::make_ascii_uppercase, str::to_uppercase)
            }),
            kernel(&[BYTES], BYTES, |call| call.map(|bytes: &[u8]| Ok(bytes.to_ascii_uppercase()))),
        ],
    },
    Function {
        name: "INITCAP",
        summary: "With a capital at the start of each word and nowhere else. Whitespace and \
                  punctuation, or the given characters, end a word.",
        overloads: &[kernel(&[STRING, STRING], STRING, capitalize).optional(1)],
    },
    Function {
        name: "NORMALIZE",
        summary: "In a Unicode normal form: NFC unless NFKC, NFD or NFKD is named.",
        overloads: &[normalizing::<false>()],
    },
    Function {
        name: "NORMALIZE_AND_CASEFOLD",
        summary: "Like NORMALIZE, and without differences of case.",
        overloads: &[normalizing::<true>()],
    },
    Function {
        name: "SOUNDEX",
        summary: "The first Latin letter, and three digits for the consonants after it.",
        overloads: &[kernel(&[STRING], STRING, |call| call.map(|text| Ok(soundex(text))))],
    },
    Function {
        name: "ASCII",
        summary: "The number of the first ASCII character or byte, or 0 if there is none.",
        overloads: &[
            kernel(&[STRING], INT64, |call| call.map(ascii)),
            kernel(&[BYTES], INT64, |call| {
                call.map(|bytes: &[u8]| Ok(bytes.first().copied().map_or(0, i64::from)))
            }),
        ],
    },
    Function {
        name: "UNICODE",
        summary: "The code point of the first character, or 0 if there is none.",
        overloads: &[kernel(&[STRING], INT64, |call| call.map(|text| Ok(first_code_point(text))))],
    },
    Function {
        name: "CHR",
        summary: "The character with a code point.",
        overloads: &[kernel(&[INT64], STRING, |call| {
            call.map(|code| character(code).map(String::from))
        })],
    },
    Function {
        name: "TO_CODE_POINTS",
        summary: "The number of each character or byte.",
        overloads: twins!([TEXT] -> CODE_POINTS, to_code_points),
    },
    Function {
        name: "CODE_POINTS_TO_STRING",
        summary: "The characters with these code points, or NULL if one is.",
        overloads: &[kernel(&[CODE_POINTS], STRING, |call| {
            call.map(|codes| from_code_points::<_, String>(codes, character))
        })],
    },
    Function {
        name: "CODE_POINTS_TO_BYTES",
        summary: "The bytes with these numbers, or NULL if one is.",
        overloads: &[kernel(&[CODE_POINTS], BYTES, |call| {
            let byte = |code| u8::try_from(code).map_err(|_| format!("Invalid ASCII value {code}"));
            call.map(|codes| from_code_points::<_, Vec<u8>>(codes, byte))
        })],
    },
];

const CODE_POINTS: Param = ArrayOf(Type::Int64);

fn change_case(
    call: Call<'_>,
    of_ascii: impl Fn(&mut str),
    of_any: impl Fn(&str) -> String,
) -> Fallible<ArrayRef> {
    write(call, |text: &str, out| {
        if text.is_ascii() {
            out.push_str(text);
            of_ascii(out);
        } else {
            *out = of_any(text);
        }
        Ok(())
    })
}

fn capitalize(call: Call<'_>) -> Fallible<ArrayRef> {
    const PUNCTUATION: &str = r#"!#"$%&()*+,-./:;<>?@[\]^_{|}~"#;
    write(call, |(text, delimiters): (&str, Option<&str>), out| {
        let mut starts_word = true;
        for c in text.chars() {
            let is_delimiter = match delimiters {
                Some(delimiters) => delimiters.contains(c),
                None => c.is_whitespace() || PUNCTUATION.contains(c),
            };
            // One character gives one, so `ß` stays.
            out.extend(match (is_delimiter, starts_word) {
                (false, true) if c.to_uppercase().len() == 1 => c.to_uppercase().next(),
                (false, false) => c.to_lowercase().next(),
                _ => Some(c),
            });
            starts_word = is_delimiter;
        }
        Ok(())
    })
}

pub(super) type Form = fn(&str) -> String;

pub(super) const NFKC: Form = |text| text.nfkc().collect();

const fn normalizing<const FOLD: bool>() -> Overload {
    build(&[STRING, Keyword("FORM")], STRING, normalize_call::<FOLD>).optional(1)
}

fn normalize_call<const FOLD: bool>(invocation: Invocation<'_>) -> Fallible<Typed> {
    let form: Form = match invocation.args.get(1).and_then(Typed::as_text).unwrap_or("NFC") {
        "NFC" => |text| text.nfc().collect(),
        "NFD" => |text| text.nfd().collect(),
        "NFKC" => NFKC,
        "NFKD" => |text| text.nfkd().collect(),
        other => return Err(format!("Argument is not a valid NORMALIZE mode: {other}")),
    };
    Ok(invocation.kernel(move |call| {
        call.map(|text: &str| Ok(if FOLD { fold(text, form) } else { form(text) }))
    }))
}

/// `text` in a normal form, and then without differences of case.
pub(super) fn fold(text: &str, form: Form) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    form(text).chars().default_case_fold().collect()
}

/// Unlike the census's Soundex, GoogleSQL's merges like consonants across a vowel too.
fn soundex(text: &str) -> String {
    let digit = |letter: char| {
        let groups = ["bfpv", "cgjkqsxz", "dt", "l", "mn", "r"].into_iter().zip('1'..);
        groups.filter(|it| it.0.contains(letter.to_ascii_lowercase())).map(|it| it.1).next()
    };
    let mut letters = text.chars().filter(char::is_ascii_alphabetic);
    let Some(initial) = letters.next() else { return String::new() };
    let mut previous = digit(initial);
    let digits = letters.filter_map(digit).filter(|it| previous.replace(*it) != Some(*it));
    [initial].into_iter().chain(digits).chain(repeat_n('0', 3)).take(4).collect()
}

fn first_code_point(text: &str) -> i64 {
    text.chars().next().map_or(0, |c| c as i64)
}

fn ascii(text: &str) -> Fallible<i64> {
    Some(first_code_point(text)).filter(|code| *code < 128).ok_or_else(|| {
        format!("Argument to ASCII is not a structurally valid ASCII string: '{}'", shown(text))
    })
}

fn character(code: i64) -> Fallible<char> {
    let character = u32::try_from(code).ok().and_then(char::from_u32);
    character.ok_or_else(|| format!("Invalid codepoint {code}"))
}

fn to_code_points(call: Call<'_>) -> Fallible<ArrayRef> {
    call.map(|text: &str| Ok(List(text.chars().map(|c| c as i64).collect())))
}

fn from_code_points<U, T: FromIterator<U>>(
    List(codes): List<Option<i64>>,
    unit: impl Fn(i64) -> Fallible<U>,
) -> Fallible<Option<T>> {
    let codes = codes.into_iter().collect::<Option<Vec<_>>>();
    codes.map(|codes| codes.into_iter().map(unit).collect()).transpose()
}
