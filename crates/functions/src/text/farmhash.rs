//! FarmHash's Fingerprint64. The `farmhash` crate differs from it at 128 bytes, 192 and so on.

use std::num::Wrapping;

type Word = Wrapping<u64>;

const K0: Word = Wrapping(0xc3a5_c85c_97cb_3127);
const K1: Word = Wrapping(0xb492_b66f_be98_f273);
const K2: Word = Wrapping(0x9ae1_6a3b_2f90_404f);
const BLOCK: usize = 64;

pub(super) fn fingerprint(bytes: &[u8]) -> u64 {
    let length = bytes.len();
    let (count, factor) = (Wrapping(length as u64), K2 + Wrapping(2 * length as u64));
    let front = |nth: usize| load::<8>(bytes, 8 * nth);
    let back = |nth: usize| load::<8>(bytes, length - 8 * nth);
    let hash = match length {
        0 => K2,
        1..4 => {
            let [first, middle, last] = [0, length / 2, length - 1].map(|at| load::<1>(bytes, at));
            mix(((first + (middle << 8)) * K2) ^ ((count + (last << 2)) * K0)) * K2
        }
        4..8 => merge(count + (load::<4>(bytes, 0) << 3), load::<4>(bytes, length - 4), factor),
        8..=16 => {
            let (head, tail) = (front(0) + K2, back(1));
            merge(turn(tail, 37) * factor + head, (turn(head, 25) + tail) * factor, factor)
        }
        17..=32 => {
            let words = [front(0) * K1, front(1), back(1) * factor, back(2) * K2];
            merge_four(words, K2, factor).1
        }
        33..=BLOCK => {
            let words = [front(0) * K2, front(1), back(1) * factor, back(2) * K2];
            let (sum, hash) = merge_four(words, K2, factor);
            let [third, fourth] = [sum + back(4), hash + back(3)].map(|word| word * factor);
            merge_four([front(2) * factor, front(3), third, fourth], words[0], factor).1
        }
        _ => of_blocks(bytes),
    };
    hash.0
}

/// The last block is the last 64 bytes, so it may overlap the one before.
fn of_blocks(bytes: &[u8]) -> Word {
    let (seed, last) = (Wrapping(81), bytes.len() - 1);
    let y = seed * K1 + Wrapping(113);
    let (x, z) = (seed * K2 + load::<8>(bytes, 0), mix(y * K2 + Wrapping(113)) * K2);
    let mut state = State { x, y, z, ..State::default() };
    for block in bytes[..last].as_chunks::<BLOCK>().0 {
        state.absorb(block, K1, Wrapping(1));
    }
    let factor = K1 + ((state.z & Wrapping(0xff)) << 1);
    state.w[0] += (last % BLOCK) as u64;
    state.v[0] += state.w[0];
    state.w[0] += state.v[0];
    state.absorb(&bytes[bytes.len() - BLOCK..], factor, Wrapping(9));
    let State { x, y, z, v, w } = state;
    merge(merge(v[0], w[0], factor) + mix(y) * K0 + z, merge(v[1], w[1], factor) + x, factor)
}

#[derive(Default)]
struct State {
    x: Word,
    y: Word,
    z: Word,
    v: [Word; 2],
    w: [Word; 2],
}

impl State {
    fn absorb(&mut self, block: &[u8], factor: Word, weight: Word) {
        let (Self { x, y, z, v, w }, word) = (&*self, |nth: usize| load::<8>(block, 8 * nth));
        let x = (turn(x + y + v[0] + word(1), 37) * factor) ^ (w[1] * weight);
        let y = turn(y + v[1] + word(6), 42) * factor + v[0] * weight + word(5);
        let z = turn(z + w[0], 33) * factor;
        let half = |first: usize, a: Word, b: Word| {
            let (a, inner, end) =
                (a + word(first), word(first + 1) + word(first + 2), word(first + 3));
            [a + inner + end, turn(b + a + end, 21) + turn(a + inner, 44) + a]
        };
        let (v, w) = (half(0, v[1] * factor, x + w[0]), half(4, z + w[1], y + word(2)));
        *self = Self { x: z, y, z: x, v, w };
    }
}

/// The little-endian number in `N` bytes.
fn load<const N: usize>(bytes: &[u8], at: usize) -> Word {
    let mut word = [0; 8];
    word[..N].copy_from_slice(&bytes[at..at + N]);
    Wrapping(u64::from_le_bytes(word))
}

fn turn(word: Word, bits: u32) -> Word {
    Wrapping(word.0.rotate_right(bits))
}

fn mix(word: Word) -> Word {
    word ^ (word >> 47)
}

fn merge(a: Word, b: Word, factor: Word) -> Word {
    mix((b ^ mix((a ^ b) * factor)) * factor) * factor
}

/// A sum of the words, and their hash.
fn merge_four([a, b, c, d]: [Word; 4], seed: Word, factor: Word) -> (Word, Word) {
    let sum = turn(a + b, 43) + turn(c, 30) + d;
    (sum, merge(sum, a + turn(b + seed, 18) + c, factor))
}
