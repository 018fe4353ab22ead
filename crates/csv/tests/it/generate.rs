//! Random fields that stay close to the edges of what the kernels accept.

use fastrand::Rng;
use loadbay_schema::Type;

fn digits(rng: &mut Rng, most: usize) -> String {
    (0..rng.usize(1..=most)).map(|_| rng.digit(10)).collect()
}

pub(crate) fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}

fn date(rng: &mut Rng) -> String {
    let any = rng.u32(..10_000);
    let year = pick(rng, &[0, 1, 1900, 1970, 2000, 2024, 9999, any, any, any]);
    let day = if rng.bool() { rng.u32(..33) } else { rng.u32(28..32) };
    format!("{year:04}-{:02}-{day:02}", rng.u32(..14))
}

fn time(rng: &mut Rng, long: bool) -> String {
    let clock = format!("{:02}:{:02}:{:02}", rng.u32(..25), rng.u32(..61), rng.u32(..61));
    if long && rng.bool() { format!("{clock}.{}", digits(rng, 7)) } else { clock }
}

/// `size` bounds the number of digits, which decides which kernel a column gets.
pub(crate) fn value(rng: &mut Rng, ty: Type, size: usize) -> String {
    let sign = pick(rng, &["", "", "", "-"]);
    let text = match ty {
        Type::Int64 if size > 18 && rng.u8(..8) == 0 => {
            format!("{sign}92233720368547758{}", digits(rng, 2))
        }
        Type::Int64 => format!("{sign}{}", digits(rng, size)),
        Type::Float64 | Type::Numeric | Type::BigNumeric => {
            let whole = if rng.u8(..4) == 0 { "0".into() } else { digits(rng, size) };
            match size.checked_sub(whole.len()).filter(|&room| room > 0 && rng.u8(..8) > 0) {
                Some(room) if rng.u8(..4) == 0 => {
                    let exponent = pick(rng, &["e", "e-", "E+", "e-0"]);
                    format!("{sign}{whole}.{}{exponent}{}", digits(rng, room), rng.u8(..30))
                }
                Some(room) => format!("{sign}{whole}.{}", digits(rng, room)),
                None => format!("{sign}{whole}"),
            }
        }
        Type::Bool => {
            pick(rng, &["true", "FALSE", "T", "f", "Yes", "nO", "y", "N", "1", "0"]).into()
        }
        Type::Date => date(rng),
        Type::Time => time(rng, true),
        Type::DateTime | Type::Timestamp => {
            let zones =
                ["", "", "Z", " UTC", "+00:00", "-07:30", "+05", "-14:00", "+15:00", "+01:60"];
            let zone = if size > 8 { pick(rng, &zones) } else { "" };
            format!("{}{}{}{zone}", date(rng), pick(rng, &[' ', 'T']), time(rng, size > 8))
        }
        Type::Bytes => pick(rng, &["b2Fr", "ZWxtcw==", "", "?"]).into(),
        Type::Json => pick(rng, &[r#"{"b": 1, "a": [true]}"#, "null", "12", "{"]).into(),
        _ => {
            let pieces = [
                "oak",
                "é",
                "東",
                " ",
                "\"",
                ",",
                "\n",
                "\r\n",
                "NA",
                "\u{1}",
                "long enough to fill a word",
            ];
            (0..rng.usize(..=size / 3)).map(|_| pick(rng, &pieces)).collect()
        }
    };
    if rng.u8(..8) == 0 { mistype(rng, &text) } else { text }
}

/// Replaces, inserts or removes one character.
fn mistype(rng: &mut Rng, text: &str) -> String {
    let mut characters: Vec<_> = text.chars().collect();
    let at = rng.usize(..=characters.len());
    if at < characters.len() && rng.bool() {
        characters.remove(at);
    }
    if rng.u8(..4) > 0 {
        characters.insert(
            at,
            pick(rng, &['0', '9', '.', '-', '+', ' ', ':', '/', 'e', 'Z', '\u{11}', '°']),
        );
    }
    characters.into_iter().collect()
}
