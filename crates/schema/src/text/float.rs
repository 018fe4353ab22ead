//! FLOAT64 to and from text.

use super::TextOut;
use super::decimal::Decimal;

/// The nearest float. Ignores surrounding whitespace, and gives every NaN the same bits so that
/// they sort and group together.
pub(super) fn parse(text: &str) -> Option<f64> {
    let number: f64 = fast_float2::parse(text.trim_ascii()).ok()?;
    Some(if number.is_nan() { f64::NAN } else { number })
}

/// Whether `text` became `number` by overflowing to infinity or underflowing to zero.
pub(super) fn left_range(text: &str, number: f64) -> bool {
    (number == 0.0 || number.is_infinite())
        && Decimal::parse(text).is_some_and(|decimal| !decimal.is_zero())
}

/// Writes the fewest digits that read back as `number`.
pub(super) fn write_shortest(number: f64, out: &mut impl TextOut) {
    let mut buffer = zmij::Buffer::new();
    out.push_text(match number {
        f64::INFINITY => "Infinity",
        f64::NEG_INFINITY => "-Infinity",
        _ => buffer.format(number),
    });
}

/// `number` as `CAST` writes it: C's `%.15g`, or `%.17g` if that would not read back.
pub(super) fn cast_to_text(number: f64) -> String {
    if number == 0.0 {
        return "0".into();
    }
    let (mut digits, mut scientific) = (15, format!("{number:.14e}"));
    if scientific.parse() != Ok(number) {
        (digits, scientific) = (17, format!("{number:.16e}"));
    }
    let Some((mantissa, Ok(exponent))) =
        scientific.split_once('e').map(|(mantissa, exponent)| (mantissa, exponent.parse::<i32>()))
    else {
        // `inf`, `-inf` or `NaN`.
        return scientific.to_ascii_lowercase();
    };
    if (-4..digits).contains(&exponent) {
        let decimals = (digits - 1 - exponent) as usize;
        trim_fraction(&format!("{number:.decimals$}")).into()
    } else {
        format!("{}e{exponent:+03}", trim_fraction(mantissa))
    }
}

fn trim_fraction(text: &str) -> &str {
    if text.contains('.') { text.trim_end_matches('0').trim_end_matches('.') } else { text }
}
