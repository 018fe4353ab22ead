//! BYTES spelt as text, and back.

use std::iter::repeat_n;

use arrow::array::ArrayRef;
use base64::Engine;
use base64::alphabet;
use base64::engine::general_purpose::STANDARD;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use data_encoding::{BASE32, BASE32_NOPAD, HEXLOWER};
use loadbay_schema::text::shown;
use num_bigint::BigUint;

use super::column::write;
use crate::Fallible;
use crate::kernel::Call;
use crate::memo::Memo;
use crate::signature::{BYTES, Function, STRING, kernel};

pub(super) static FUNCTIONS: &[Function] = &[
    Function {
        name: "TO_BASE32",
        summary: "In base32, with padding.",
        overloads: &[kernel(&[BYTES], STRING, |call| Encoding::Base32.encode_all(call))],
    },
    Function {
        name: "FROM_BASE32",
        summary: "The bytes that base32 spells.",
        overloads: &[kernel(&[STRING], BYTES, |call| Encoding::Base32.decode_all(call))],
    },
    Function {
        name: "TO_BASE64",
        summary: "In base64, with padding.",
        overloads: &[kernel(&[BYTES], STRING, |call| Encoding::Base64.encode_all(call))],
    },
    Function {
        name: "FROM_BASE64",
        summary: "The bytes that base64 spells. Whitespace is skipped and padding is optional.",
        overloads: &[kernel(&[STRING], BYTES, |call| Encoding::Base64.decode_all(call))],
    },
    Function {
        name: "TO_HEX",
        summary: "Two hexadecimal digits for each byte, in lower case.",
        overloads: &[kernel(&[BYTES], STRING, |call| Encoding::Hex.encode_all(call))],
    },
    Function {
        name: "FROM_HEX",
        summary: "The bytes that hexadecimal digits spell. An odd number of them gets a leading 0.",
        overloads: &[kernel(&[STRING], BYTES, |call| Encoding::Hex.decode_all(call))],
    },
    Function {
        name: "SAFE_CONVERT_BYTES_TO_STRING",
        summary: "Read as UTF-8, with U+FFFD for each byte that is not.",
        overloads: &[kernel(&[BYTES], STRING, replace_invalid)],
    },
];

const MIME_LINE: usize = 76;

const LENIENT_BASE64: GeneralPurpose = GeneralPurpose::new(
    &alphabet::STANDARD,
    GeneralPurposeConfig::new()
        .with_decode_allow_trailing_bits(true)
        .with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

#[derive(Clone, Copy)]
enum Encoding {
    Base2,
    Base8,
    Hex,
    Base32,
    Base64,
    Base64Mime,
    Ascii,
    Utf8,
}

pub(super) fn cast_to_string(call: Call<'_>) -> Fallible<ArrayRef> {
    let mut memo = Memo::new();
    write(call, |(bytes, format), out| memo.get(format, Encoding::named)?.encode(bytes, out))
}

pub(super) fn cast_to_bytes(call: Call<'_>) -> Fallible<ArrayRef> {
    let mut memo = Memo::new();
    call.map(|(text, format)| memo.get(format, Encoding::named)?.decode(text))
}

impl Encoding {
    fn named(format: &str) -> Fallible<Self> {
        Ok(match format.to_ascii_uppercase().as_str() {
            "BASE2" => Self::Base2,
            "BASE8" => Self::Base8,
            "BASE16" | "HEX" => Self::Hex,
            "BASE32" => Self::Base32,
            "BASE64" => Self::Base64,
            "BASE64M" => Self::Base64Mime,
            "ASCII" => Self::Ascii,
            "UTF8" | "UTF-8" => Self::Utf8,
            _ => return Err(format!("Invalid format '{}'", shown(format))),
        })
    }

    fn encode_all(self, call: Call<'_>) -> Fallible<ArrayRef> {
        write(call, |bytes, out| self.encode(bytes, out))
    }

    fn decode_all(self, call: Call<'_>) -> Fallible<ArrayRef> {
        call.map(|text| self.decode(text))
    }

    fn encode(self, bytes: &[u8], out: &mut String) -> Fallible<()> {
        match self {
            Self::Base2 => write_digits(bytes, 1, out),
            Self::Base8 => write_digits(bytes, 3, out),
            Self::Hex => HEXLOWER.encode_append(bytes, out),
            Self::Base32 => BASE32.encode_append(bytes, out),
            Self::Base64 => STANDARD.encode_string(bytes, out),
            Self::Base64Mime => {
                let lines = bytes.chunks(MIME_LINE / 4 * 3).map(|line| STANDARD.encode(line));
                *out = Vec::from_iter(lines).join("\n");
            }
            Self::Ascii if !bytes.is_ascii() => return Err(self.invalid()),
            Self::Ascii | Self::Utf8 => {
                out.push_str(str::from_utf8(bytes).map_err(|_| self.invalid())?);
            }
        }
        Ok(())
    }

    fn decode(self, text: &str) -> Fallible<Vec<u8>> {
        let bytes = match self {
            Self::Base2 => read_digits(text, 1),
            Self::Base8 => read_digits(text, 3),
            Self::Hex => read_digits(text, 4),
            Self::Base32 => {
                BASE32_NOPAD.decode(text.trim_end_matches('=').to_ascii_uppercase().as_bytes()).ok()
            }
            Self::Base64 | Self::Base64Mime => {
                let text = String::from_iter(text.split_ascii_whitespace());
                let is_half_padded = text.ends_with('=') && !text.len().is_multiple_of(4);
                LENIENT_BASE64.decode(text).ok().filter(|_| !is_half_padded)
            }
            Self::Ascii if !text.is_ascii() => None,
            Self::Ascii | Self::Utf8 => Some(text.into()),
        };
        bytes.ok_or_else(|| self.invalid())
    }

    fn invalid(self) -> String {
        let name = match self {
            Self::Base2 => "base2",
            Self::Base8 => "base8",
            Self::Hex => "hexadecimal",
            Self::Base32 => "base32",
            Self::Base64 | Self::Base64Mime => "base64",
            Self::Ascii => "ASCII",
            Self::Utf8 => "UTF-8",
        };
        format!("Failed to decode invalid {name} string")
    }
}

/// Writes `bytes` as one number, in digits of `bits` each, with the zeros that lead it.
fn write_digits(bytes: &[u8], bits: usize, out: &mut String) {
    let digits = BigUint::from_bytes_be(bytes).to_str_radix(1 << bits);
    let digits = digits.trim_start_matches('0');
    out.extend(repeat_n('0', (bytes.len() * 8).div_ceil(bits) - digits.len()));
    out.push_str(digits);
}

/// The reverse of [`write_digits`]. A first digit with bits beyond the first byte is invalid.
fn read_digits(text: &str, bits: usize) -> Option<Vec<u8>> {
    let mut bytes = vec![0; (text.len() * bits + 8 - bits) / 8];
    let mut slots = bytes.iter_mut().rev();
    let (mut pending, mut held) = (0, 0);
    for digit in text.chars().rev() {
        pending |= digit.to_digit(1 << bits)? << held;
        held += bits;
        if held >= 8 {
            *slots.next()? = pending as u8;
            (pending, held) = (pending >> 8, held - 8);
        }
    }
    if pending != 0 {
        *slots.next()? = pending as u8;
    }
    Some(bytes)
}

fn replace_invalid(call: Call<'_>) -> Fallible<ArrayRef> {
    write(call, |bytes: &[u8], out| {
        for chunk in bytes.utf8_chunks() {
            out.push_str(chunk.valid());
            out.extend(repeat_n(char::REPLACEMENT_CHARACTER, chunk.invalid().len()));
        }
        Ok(())
    })
}
