use std::ops::Range;

/// A run of bytes in a [`Heap`].
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[repr(C, align(8))]
pub struct Span {
    pub start: u32,
    pub len: u32,
}

impl Span {
    #[inline(always)]
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.start as usize + self.len as usize
    }
}

/// A byte buffer that can be read a little past its end, so that kernels load whole words and
/// vectors without a special case for the last value. What lies past the end is arbitrary.
#[derive(Debug)]
pub struct Heap {
    bytes: Vec<u8>,
    len: usize,
}

impl Default for Heap {
    fn default() -> Self {
        Self { bytes: vec![0; Self::PADDING], len: 0 }
    }
}

impl Heap {
    pub const PADDING: usize = 64;

    /// Reserves address space; memory is only taken as the heap fills.
    pub fn with_capacity(capacity: usize) -> Self {
        let mut bytes = Vec::with_capacity(capacity + Self::PADDING);
        bytes.resize(Self::PADDING, 0);
        Self { bytes, len: 0 }
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    #[inline(always)]
    pub fn as_slice(&self) -> &[u8] {
        &self.bytes[..self.len]
    }

    pub fn as_mut_slice(&mut self) -> &mut [u8] {
        &mut self.bytes[..self.len]
    }

    /// The content followed by at least [`Self::PADDING`] arbitrary bytes.
    #[inline(always)]
    pub fn padded(&self) -> &[u8] {
        &self.bytes
    }

    #[inline(always)]
    pub fn get(&self, span: Span) -> &[u8] {
        &self.bytes[span.range()]
    }

    #[inline(always)]
    pub fn get_mut(&mut self, span: Span) -> &mut [u8] {
        &mut self.bytes[span.range()]
    }

    #[inline(always)]
    pub fn truncate(&mut self, len: usize) {
        self.len = self.len.min(len);
    }

    #[inline(always)]
    pub fn clear(&mut self) {
        self.len = 0;
    }

    /// Room for `wanted` more bytes plus the padding, to be filled and then [`Self::advance`]d over.
    #[inline(always)]
    pub fn spare(&mut self, wanted: usize) -> &mut [u8] {
        let end = self.len + wanted + Self::PADDING;
        if self.bytes.len() < end {
            self.bytes.resize(end, 0);
        }
        &mut self.bytes[self.len..end]
    }

    #[inline(always)]
    pub fn advance(&mut self, written: usize) {
        self.len += written;
        debug_assert!(self.len + Self::PADDING <= self.bytes.len());
    }

    #[inline]
    pub fn push(&mut self, value: &[u8]) -> Span {
        let span = Span { start: self.len as u32, len: value.len() as u32 };
        self.spare(value.len())[..value.len()].copy_from_slice(value);
        self.advance(value.len());
        span
    }

    /// Appends a copy of part of the content.
    #[inline]
    pub(crate) fn push_within(&mut self, part: Range<usize>) {
        self.spare(part.len());
        self.bytes.copy_within(part.clone(), self.len);
        self.advance(part.len());
    }
}

/// The `N` bytes of `padded` that start at `at`.
#[inline(always)]
pub fn window<const N: usize>(padded: &[u8], at: usize) -> &[u8; N] {
    padded[at..at + N].try_into().expect("the slice has N bytes")
}

/// The eight bytes that start at `at`, the first in the lowest bits.
#[inline(always)]
pub fn word(padded: &[u8], at: usize) -> u64 {
    u64::from_le_bytes(*window(padded, at))
}
