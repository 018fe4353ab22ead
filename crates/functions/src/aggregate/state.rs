//! Partial results as bytes, in which DataFusion hands them to another core or spills them.

use std::marker::PhantomData;
use std::mem;

use loadbay_schema::i256;
use num_bigint::BigInt;
use num_traits::Signed;

pub(crate) trait State: Sized {
    /// How many bytes every value takes.
    const WIDTH: usize;

    /// Fills the front of `out`, and leaves the rest in it.
    fn write(&self, out: &mut &mut [u8]);
    /// Takes from the front of `bytes` what [`Self::write`] wrote.
    fn read(bytes: &mut &[u8]) -> Self;
}

#[inline]
fn front<'a, const N: usize>(bytes: &mut &'a [u8]) -> &'a [u8; N] {
    let (front, rest) = bytes.split_first_chunk().expect("a state is as wide as it declares");
    *bytes = rest;
    front
}

#[inline]
fn front_mut<'a>(bytes: &mut &'a mut [u8], count: usize) -> &'a mut [u8] {
    let (front, rest) = mem::take(bytes).split_at_mut(count);
    *bytes = rest;
    front
}

macro_rules! fixed_width {
    ($($number:ty),*) => {$(
        impl State for $number {
            const WIDTH: usize = size_of::<Self>();

            #[inline]
            fn write(&self, out: &mut &mut [u8]) {
                front_mut(out, Self::WIDTH).copy_from_slice(&self.to_le_bytes());
            }

            #[inline]
            fn read(bytes: &mut &[u8]) -> Self {
                Self::from_le_bytes(*front(bytes))
            }
        }
    )*};
}
fixed_width!(u64, i64, i128, i256, f64);

impl State for BigInt {
    /// Enough for a sum of 2^64 products of two BIGNUMERICs.
    const WIDTH: usize = 2 * size_of::<i256>() + size_of::<u64>();

    fn write(&self, out: &mut &mut [u8]) {
        let mut digits = self.to_signed_bytes_le();
        digits.resize(Self::WIDTH, if self.is_negative() { 0xff } else { 0 });
        front_mut(out, Self::WIDTH).copy_from_slice(&digits);
    }

    fn read(bytes: &mut &[u8]) -> Self {
        Self::from_signed_bytes_le(front::<{ <BigInt as State>::WIDTH }>(bytes))
    }
}

impl<T> State for PhantomData<T> {
    const WIDTH: usize = 0;

    fn write(&self, _: &mut &mut [u8]) {}

    fn read(_: &mut &[u8]) -> Self {
        Self
    }
}

/// Declares a struct whose [`State`] is that of its fields.
macro_rules! state {
    (
        $(#[$about:meta])*
        struct $name:ident $(<$generic:ident>)? { $($(#[$doc:meta])* $field:ident: $ty:ty),* $(,)? }
    ) => {
        $(#[$about])*
        #[derive(Clone, Default)]
        struct $name $(<$generic>)? { $($(#[$doc])* $field: $ty),* }

        impl$(<$generic>)? State for $name$(<$generic>)? where $($ty: State),* {
            const WIDTH: usize = 0 $(+ <$ty>::WIDTH)*;

            #[inline]
            fn write(&self, out: &mut &mut [u8]) {
                $(self.$field.write(out);)*
            }

            #[inline]
            fn read(bytes: &mut &[u8]) -> Self {
                Self { $($field: State::read(bytes),)* }
            }
        }
    };
}
pub(super) use state;
