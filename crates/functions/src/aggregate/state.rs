//! Partial results as bytes, in which DataFusion hands them from one core to another.

use std::marker::PhantomData;

use loadbay_schema::i256;
use num_bigint::BigInt;

pub(crate) trait State: Sized {
    fn write(&self, out: &mut Vec<u8>);
    /// Takes from the front of `bytes` what [`Self::write`] wrote.
    fn read(bytes: &mut &[u8]) -> Self;
}

fn take<'a>(bytes: &mut &'a [u8], count: usize) -> &'a [u8] {
    let (taken, rest) = bytes.split_at(count);
    *bytes = rest;
    taken
}

macro_rules! fixed_width {
    ($($number:ty),*) => {$(
        impl State for $number {
            fn write(&self, out: &mut Vec<u8>) {
                out.extend_from_slice(&self.to_le_bytes());
            }

            fn read(bytes: &mut &[u8]) -> Self {
                let mut array = [0; size_of::<Self>()];
                array.copy_from_slice(take(bytes, size_of::<Self>()));
                Self::from_le_bytes(array)
            }
        }
    )*};
}
fixed_width!(usize, u64, i64, i128, i256, f64);

impl State for BigInt {
    fn write(&self, out: &mut Vec<u8>) {
        let digits = self.to_signed_bytes_le();
        digits.len().write(out);
        out.extend(digits);
    }

    fn read(bytes: &mut &[u8]) -> Self {
        let count = usize::read(bytes);
        Self::from_signed_bytes_le(take(bytes, count))
    }
}

impl<T> State for PhantomData<T> {
    fn write(&self, _: &mut Vec<u8>) {}

    fn read(_: &mut &[u8]) -> Self {
        Self
    }
}

/// Implements [`State`] for a struct, from its fields.
macro_rules! state_of_fields {
    ($name:ident $(<$generic:ident: $bound:path>)? { $($field:ident),* }) => {
        impl$(<$generic: $bound>)? State for $name$(<$generic>)? {
            fn write(&self, out: &mut Vec<u8>) {
                $(self.$field.write(out);)*
            }

            fn read(bytes: &mut &[u8]) -> Self {
                Self { $($field: State::read(bytes),)* }
            }
        }
    };
}
pub(super) use state_of_fields;
