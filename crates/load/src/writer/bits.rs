//! Parquet's variable-length integers, bit packing, and mix of runs and packed groups.

use loadbay_csv::Heap;

/// Equal values count as a run in steps of this many, which one vector comparison tests.
const RUN_STEP: usize = 32;

#[inline(always)]
pub(super) fn varint(mut value: u64, out: &mut Heap) {
    let bytes = out.spare(10);
    let mut len = 0;
    while value >= 0x80 {
        bytes[len] = value as u8 | 0x80;
        value >>= 7;
        len += 1;
    }
    bytes[len] = value as u8;
    out.advance(len + 1);
}

#[inline(always)]
pub(super) fn zigzag(value: i64, out: &mut Heap) {
    varint(((value << 1) ^ (value >> 63)).cast_unsigned(), out);
}

#[inline(always)]
pub(super) fn width_of(largest: u64) -> u32 {
    u64::BITS - largest.leading_zeros()
}

/// Packs groups of eight values into `width` bytes each, padding the last group with zeros.
#[inline(always)]
pub(super) fn pack_narrow<T: Copy + Default + Into<u16>>(values: &[T], width: u32, out: &mut Heap) {
    let len = values.len().div_ceil(8) * width as usize;
    let bytes = out.spare(len);
    let (groups, rest) = values.as_chunks::<8>();
    let mut last = [T::default(); 8];
    last[..rest.len()].copy_from_slice(rest);
    let mut at = 0;
    for group in groups {
        bytes[at..at + 16].copy_from_slice(&pack_group(group, width));
        at += width as usize;
    }
    bytes[at..at + 16].copy_from_slice(&pack_group(&last, width));
    out.advance(len);
}

#[inline(always)]
fn pack_group<T: Copy + Into<u16>>(group: &[T; 8], width: u32) -> [u8; 16] {
    let group = group.map(Into::<u16>::into);
    let [low, high] = bytemuck::cast::<_, [u64; 2]>(group).map(|four| {
        let pairs = four & 0x0000_FFFF_0000_FFFF | (four & 0xFFFF_0000_FFFF_0000) >> (16 - width);
        pairs & 0xFFFF_FFFF | (pairs >> 32) << (2 * width)
    });
    (u128::from(low) | u128::from(high) << (4 * width)).to_le_bytes()
}

/// Packs a multiple of eight values. `width` is at most 56, or else 64.
#[inline(always)]
pub(super) fn pack_wide(values: &[u64], width: u32, out: &mut Heap) {
    if width == 64 {
        out.push(bytemuck::cast_slice(values));
        return;
    }
    let len = values.len() / 8 * width as usize;
    let bytes = out.spare(len);
    let (mut word, mut bits, mut at) = (0, 0, 0);
    for &value in values {
        word |= value << bits;
        bytes[at..at + 8].copy_from_slice(&word.to_le_bytes());
        bits += width;
        at += bits as usize / 8;
        word >>= bits & !7;
        bits &= 7;
    }
    out.advance(len);
}

/// The encoding of dictionary indices and definition levels.
#[inline(always)]
pub(super) fn hybrid<T: Copy + Default + PartialEq + Into<u16>>(
    values: &[T],
    width: u32,
    out: &mut Heap,
) {
    let steps = values.as_chunks::<RUN_STEP>().0;
    let (mut written, mut step) = (0, 0);
    while step < steps.len() {
        let (value, start) = (steps[step][0], step);
        while step < steps.len() && is_all(&steps[step], value) {
            step += 1;
        }
        if step == start {
            step += 1;
            continue;
        }
        packed(&values[written..start * RUN_STEP], width, out);
        run(value.into(), (step - start) * RUN_STEP, width, out);
        written = step * RUN_STEP;
    }
    packed(&values[written..], width, out);
}

#[inline(always)]
fn is_all<T: Copy + Into<u16>>(values: &[T; RUN_STEP], wanted: T) -> bool {
    let mut differences = 0;
    for &value in values {
        differences |= value.into() ^ wanted.into();
    }
    differences == 0
}

#[inline(always)]
fn packed<T: Copy + Default + Into<u16>>(values: &[T], width: u32, out: &mut Heap) {
    if !values.is_empty() {
        varint((values.len().div_ceil(8) as u64) << 1 | 1, out);
        pack_narrow(values, width, out);
    }
}

#[inline(always)]
pub(super) fn run(value: u16, count: usize, width: u32, out: &mut Heap) {
    varint((count as u64) << 1, out);
    out.spare(2)[..2].copy_from_slice(&value.to_le_bytes());
    out.advance(width.div_ceil(8) as usize);
}
