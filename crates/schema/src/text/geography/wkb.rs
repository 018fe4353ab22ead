//! Well-known binary, in hexadecimal, as WKT.

use super::{KINDS, MAX_DEPTH, parenthesized};

/// PostGIS sets this bit of the type code when a reference system follows.
const HAS_SRID: u64 = 0x2000_0000;
const WGS_84: u64 = 4326;

pub(super) fn to_wkt(hex: &str) -> Option<String> {
    let mut reader = Reader { hex, little_endian: false };
    let (kind, body) = reader.shape(0)?;
    reader.hex.is_empty().then(|| format!("{} {body}", KINDS[kind]))
}

struct Reader<'a> {
    hex: &'a str,
    little_endian: bool,
}

impl Reader<'_> {
    /// The shape's place in [`KINDS`], and its text after the name.
    fn shape(&mut self, depth: usize) -> Option<(usize, String)> {
        self.little_endian = self.number(1).filter(|&order| order <= 1 && depth < MAX_DEPTH)? == 1;
        let code = self.number(4)?;
        if code & HAS_SRID != 0 && self.number(4)? != WGS_84 {
            return None;
        }
        let kind = ((code & !HAS_SRID) as usize).checked_sub(1)?;
        let body = match kind {
            0 => match self.vertex()?.as_str() {
                "NaN NaN" => "EMPTY".into(),
                vertex => format!("({vertex})"),
            },
            1 => self.list(Self::vertex)?,
            2 => self.list(|this| this.list(Self::vertex))?,
            3..=5 => self.list(|this| {
                let (member, body) = this.shape(depth + 1)?;
                (member == kind - 3).then_some(body)
            })?,
            6 => self.list(|this| {
                let (member, body) = this.shape(depth + 1)?;
                Some(format!("{} {body}", KINDS[member]))
            })?,
            _ => return None,
        };
        Some((kind, body))
    }

    fn list(&mut self, item: impl Fn(&mut Self) -> Option<String>) -> Option<String> {
        parenthesized((0..self.number(4)?).map(|_| item(self)))
    }

    fn vertex(&mut self) -> Option<String> {
        Some(format!("{} {}", f64::from_bits(self.number(8)?), f64::from_bits(self.number(8)?)))
    }

    fn number(&mut self, bytes: usize) -> Option<u64> {
        let digits;
        (digits, self.hex) = self.hex.split_at_checked(2 * bytes)?;
        let number = u64::from_str_radix(digits, 16).ok().filter(|_| !digits.starts_with('+'))?;
        Some(if self.little_endian { number.swap_bytes() >> (64 - 8 * bytes) } else { number })
    }
}
