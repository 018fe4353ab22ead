//! The bitwise operators and BIT_COUNT. BYTES are one number, with its highest byte first.

use std::iter::zip;

use arrow::array::ArrayRef;

use crate::Fallible;
use crate::kernel::Call;
use crate::signature::{BYTES, Function, INT64, Overload, kernel};

pub(super) static FUNCTIONS: &[Function] = &[Function {
    name: "BIT_COUNT",
    summary: "How many bits are set.",
    overloads: &[
        kernel(&[INT64], INT64, |call| call.map(|x: i64| Ok(i64::from(x.count_ones())))),
        kernel(&[BYTES], INT64, |call| {
            call.map(|bytes: &[u8]| {
                Ok(bytes.iter().map(|it| i64::from(it.count_ones())).sum::<i64>())
            })
        }),
    ],
}];

macro_rules! combining {
    ($op:tt) => {
        &[
            kernel(&[INT64, INT64], INT64, |call| call.map(|(a, b): (i64, i64)| Ok(a $op b))),
            kernel(&[BYTES, BYTES], BYTES, |call| combine(call, |a, b| a $op b)),
        ]
    };
}

pub(crate) const AND: &[Overload] = combining!(&);
pub(crate) const OR: &[Overload] = combining!(|);
pub(crate) const XOR: &[Overload] = combining!(^);

pub(crate) const NOT: &[Overload] = &[
    kernel(&[INT64], INT64, |call| call.map(|x: i64| Ok(!x))),
    kernel(&[BYTES], BYTES, |call| {
        call.map(|bytes: &[u8]| Ok(Vec::from_iter(bytes.iter().map(|byte| !byte))))
    }),
];

pub(crate) const LEFT: &[Overload] = &[
    kernel(&[INT64, INT64], INT64, |call| shift(call, u64::unbounded_shl)),
    kernel(&[BYTES, INT64], BYTES, |call| shift_bytes(call, 1)),
];

pub(crate) const RIGHT: &[Overload] = &[
    kernel(&[INT64, INT64], INT64, |call| shift(call, u64::unbounded_shr)),
    kernel(&[BYTES, INT64], BYTES, |call| shift_bytes(call, -1)),
];

fn combine(call: Call<'_>, op: impl Fn(u8, u8) -> u8) -> Fallible<ArrayRef> {
    call.map(|(a, b): (&[u8], &[u8])| {
        if a.len() != b.len() {
            return Err(format!(
                "Bitwise binary operator for BYTES requires equal length of the inputs. Got {} \
                 bytes on the left hand side and {} bytes on the right hand side.",
                a.len(),
                b.len()
            ));
        }
        Ok(Vec::from_iter(zip(a, b).map(|(a, b)| op(*a, *b))))
    })
}

/// No value has as many bits as the largest distance.
fn distance(bits: i64) -> Fallible<u32> {
    if bits < 0 {
        return Err("Bitwise shift by negative offset.".to_owned());
    }
    Ok(bits.try_into().unwrap_or(u32::MAX))
}

fn shift(call: Call<'_>, op: impl Fn(u64, u32) -> u64) -> Fallible<ArrayRef> {
    call.map(|(x, bits): (i64, i64)| Ok(op(x.cast_unsigned(), distance(bits)?).cast_signed()))
}

/// `direction` is 1 for the left, and -1 for the right.
fn shift_bytes(call: Call<'_>, direction: i64) -> Fallible<ArrayRef> {
    call.map(|(bytes, bits): (&[u8], i64)| {
        let bits = i64::from(distance(bits)?) * direction;
        let byte =
            |at: i64| usize::try_from(at).ok().and_then(|at| bytes.get(at)).map_or(0, |it| *it);
        let shifted = (bits.div_euclid(8)..).take(bytes.len()).map(|at| {
            (u16::from_be_bytes([byte(at), byte(at + 1)]) << bits.rem_euclid(8)).to_be_bytes()[0]
        });
        Ok(Vec::from_iter(shifted))
    })
}
