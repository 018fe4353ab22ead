//! A quick way with one number at a time, for those that cannot [wait](super::deferred) for the CSV
//! reader's kernels: in records, in arrays and in streamed rows.

/// A number such as `-12.50`, whose digits a float holds exactly and whose fraction a NUMERIC does.
pub(super) struct ShortDecimal {
    negative: bool,
    digits: i64,
    scale: usize,
}

impl ShortDecimal {
    const POWERS: [i32; 10] = {
        let (mut powers, mut exponent) = ([1; 10], 1);
        while exponent < powers.len() {
            powers[exponent] = 10 * powers[exponent - 1];
            exponent += 1;
        }
        powers
    };

    /// Any other text is left to the parser.
    #[inline(always)]
    pub(super) fn read(text: &str) -> Option<Self> {
        let unsigned = text.strip_prefix('-').unwrap_or(text);
        let last = unsigned.len().checked_sub(1).filter(|&last| last < 15)?;
        let (mut digits, mut point) = (0, None);
        for (at, byte) in unsigned.bytes().enumerate() {
            match byte {
                b'0'..=b'9' => digits = digits * 10 + i64::from(byte - b'0'),
                b'.' if point.is_none() && at > 0 => point = Some(at),
                _ => return None,
            }
        }
        let scale = last - point.unwrap_or(last);
        (scale <= 9).then_some(Self { negative: unsigned.len() < text.len(), digits, scale })
    }

    #[inline(always)]
    pub(super) fn numeric(&self) -> i128 {
        let units = i128::from(self.digits) * i128::from(Self::POWERS[9 - self.scale]);
        if self.negative { -units } else { units }
    }

    /// Both operands are exact, so the quotient is correctly rounded.
    #[inline(always)]
    pub(super) fn float(&self) -> f64 {
        let magnitude = self.digits as f64 / f64::from(Self::POWERS[self.scale]);
        if self.negative { -magnitude } else { magnitude }
    }
}
