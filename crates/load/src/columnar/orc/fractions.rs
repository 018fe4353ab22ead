//! Finds the timestamps that `orc-rust` would misread.
//!
//! ORC's C++ writer stores the fraction of a second before 1970 as a negative number, in a stream
//! of unsigned ones. The library turns that into another plausible instant, and does not show the
//! stream's numbers, so their signs are read here.

use std::io::Read;

use orc_rust::compression::{Compression, Decompressor};
use orc_rust::proto::r#type::Kind;
use orc_rust::proto::{StripeFooter, Type, column_encoding, stream};
use orc_rust::stripe::StripeMetadata;
use prost::Message;

use crate::columnar::file::SharedFile;
use crate::columnar::{Damage, Unsupported};

pub(super) fn check(
    file: &SharedFile,
    stripe: &StripeMetadata,
    types: &[Type],
    codec: Option<Compression>,
) -> Result<(), Damage> {
    let is_timestamp = |ty: &Type| matches!(ty.kind(), Kind::Timestamp | Kind::TimestampInstant);
    if !types.iter().any(is_timestamp) {
        return Ok(());
    }
    let read = |start, length| -> Result<Vec<u8>, Damage> {
        let mut plain = Vec::new();
        Decompressor::new(file.range(start, length)?, codec, Vec::new()).read_to_end(&mut plain)?;
        Ok(plain)
    };
    let footer = StripeFooter::decode(&*read(stripe.footer_offset(), stripe.footer_length())?)?;
    let mut start = stripe.offset();
    for stream in &footer.streams {
        let column = stream.column() as usize;
        if stream.kind() == stream::Kind::Secondary && types.get(column).is_some_and(is_timestamp) {
            let encoding = footer.columns.get(column).ok_or("a column has no encoding")?.kind();
            let is_first_version = encoding == column_encoding::Kind::Direct;
            let found = Runs(&read(start, stream.length())?).has_negative(is_first_version);
            if found.ok_or("a column of timestamps ends too early")? {
                return Err(refusal(&types[0], stream.column()).into());
            }
        }
        start = start.saturating_add(stream.length());
    }
    Ok(())
}

fn refusal(root: &Type, column: u32) -> Unsupported {
    // Types are numbered depth first.
    let top = root.subtypes.iter().rposition(|&first| first <= column);
    let name = top.and_then(|top| root.field_names.get(top)).map_or("", String::as_str);
    Unsupported(format!(
        "Column {name} has a timestamp before 1970 with a fraction of a second, which is not \
         supported as ORC's C++ library (pyarrow) stores it. Write the file as Parquet instead."
    ))
}

/// What is left of a stream of integers in ORC's run-length encodings. `None` is its early end.
struct Runs<'a>(&'a [u8]);

impl<'a> Runs<'a> {
    fn has_negative(mut self, is_first_version: bool) -> Option<bool> {
        while let Some(header) = self.byte() {
            if if is_first_version { self.first_version(header) } else { self.run(header) }? {
                return Some(true);
            }
        }
        Some(false)
    }

    fn first_version(&mut self, header: u8) -> Option<bool> {
        if header >= 0x80 {
            return (header..=0xFF).try_fold(false, |found, _| Some(self.varint()? < 0 || found));
        }
        let (step, first) = (self.byte()?.cast_signed(), self.varint()?);
        Some(first < 0 || first.wrapping_add(i64::from(step) * (i64::from(header) + 2)) < 0)
    }

    /// Tells whether one run of the second version has a negative number.
    fn run(&mut self, header: u8) -> Option<bool> {
        const SHORT_REPEAT: u8 = 0;
        const DIRECT: u8 = 1;
        const PATCHED_BASE: u8 = 2;
        if header >> 6 == SHORT_REPEAT {
            let value = self.take(usize::from(header >> 3) + 1)?;
            return Some(value.len() == 8 && value[0] >= 0x80);
        }
        let count = (usize::from(header & 1) << 8 | usize::from(self.byte()?)) + 1;
        let width = bit_width(header >> 1 & 31);
        match header >> 6 {
            DIRECT => {
                let values = self.packed(count, width)?;
                Some(width == 64 && values.iter().step_by(8).any(|&byte| byte >= 0x80))
            }
            PATCHED_BASE => {
                let (third, fourth) = (self.byte()?, self.byte()?);
                // The least value, with a bit for its sign.
                let base = self.take(usize::from(third >> 5) + 1)?;
                let patch_bits = bit_width(third & 31) + usize::from(fourth >> 5) + 1;
                let patch_width = (0..32).map(bit_width).find(|&width| width >= patch_bits)?;
                self.packed(count, width)?;
                self.packed(usize::from(fourth & 31), patch_width)?;
                Some(base[0] >= 0x80)
            }
            _ => self.deltas(count, if width == 1 { 0 } else { width }),
        }
    }

    /// The values only rise or only fall, so the least is at one end.
    fn deltas(&mut self, count: usize, width: usize) -> Option<bool> {
        let (first, zigzag) = (self.varint()?, self.varint()?);
        let step = (zigzag.cast_unsigned() >> 1).cast_signed() ^ -(zigzag & 1);
        let later = count.saturating_sub(2);
        let bits = self.packed(later, width)?;
        if first < 0 || step >= 0 {
            return Some(first < 0);
        }
        let bit = |at: usize| i128::from(bits[at / 8] >> (7 - at % 8) & 1);
        let size = |nth| (nth * width..(nth + 1) * width).fold(0, |size, at| size << 1 | bit(at));
        let fall = match width {
            0 => -i128::from(step) * (count as i128 - 1),
            _ => (0..later).map(size).sum::<i128>() - i128::from(step),
        };
        Some(fall > first.into())
    }

    fn varint(&mut self) -> Option<i64> {
        prost::encoding::decode_varint(&mut self.0).ok().map(u64::cast_signed)
    }

    fn packed(&mut self, count: usize, width: usize) -> Option<&'a [u8]> {
        self.take((count * width).div_ceil(8))
    }

    fn take(&mut self, bytes: usize) -> Option<&'a [u8]> {
        self.0.split_off(..bytes)
    }

    fn byte(&mut self) -> Option<u8> {
        self.0.split_off_first().copied()
    }
}

fn bit_width(code: u8) -> usize {
    match usize::from(code) {
        code @ ..24 => code + 1,
        code => [26, 28, 30, 32, 40, 48, 56, 64][code - 24],
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_of_run_shows_its_sign() {
        let patched = |base| {
            let values =
                b"\x1e\x00\x14\x70\x28\x32\x3c\x46\x50\x5a\x64\x6e\x78\x82\x8c\x96\xa0\xaa\xb4\xbe";
            [&[0x8e, 0x13, 0x2b, 0x21, base, 0xd0][..], values, b"\xfc\xe8"].concat()
        };
        let minus_one = [[0xFF; 9].as_slice(), &[1]].concat();
        // The examples of ORC's specification, each followed by a negative relative.
        let cases: [(bool, &[u8], &[u8]); 8] = [
            (true, b"\x61\xff\x64", b"\x61\xff\x62"),
            (true, b"\xfb\x02\x03\x06\x07\x0b", &[b"\xfe\x02", &*minus_one].concat()),
            (false, b"\x0a\x27\x10", b"\x3a\xff\xff\xff\xff\xff\xff\xd8\xf0"),
            (
                false,
                b"\x5e\x03\x5c\xa1\xab\x1e\xde\xad\xbe\xef",
                &[b"\x7e\x01".as_slice(), &[1; 8], &[0xFF; 8]].concat(),
            ),
            (false, &patched(0x07), &patched(0x87)),
            (false, b"\xc6\x09\x02\x02\x22\x42\x42\x46", b"\xc6\x09\x1a\x01\x22\x42\x42\x46"),
            (
                false,
                b"\xc6\x09\x1b\x01\x22\x42\x42\x46",
                &[b"\xc0\x09", &*minus_one, &[2]].concat(),
            ),
            (false, b"\xc0\x09\x09\x01", b"\xc0\x09\x08\x01"),
        ];
        for (is_first_version, sound, negative) in cases {
            let judge = |runs: &[&[u8]]| Runs(&runs.concat()).has_negative(is_first_version);
            assert_eq!(judge(&[sound, sound]), Some(false), "{sound:x?}");
            assert_eq!(judge(&[sound, negative]), Some(true), "{negative:x?}");
            assert_eq!(judge(&[&sound[..sound.len() - 1]]), None, "{sound:x?}");
        }
    }
}
