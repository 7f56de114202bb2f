//! A sequence of plain arrays, each aligned to a cache line, that can be used straight from a mapped file.

use bytemuck::Pod;

const ALIGNMENT: usize = 64;

/// Appends arrays to a buffer. A [`Reader`] gives them back in the same order.
#[derive(Default)]
pub struct Writer(Vec<u8>);

impl Writer {
    pub fn push<T: Pod>(&mut self, items: &[T]) {
        self.push_padded(&(size_of_val(items) as u64).to_ne_bytes());
        self.push_padded(bytemuck::cast_slice(items));
    }

    pub fn into_bytes(self) -> Vec<u8> {
        self.0
    }

    fn push_padded(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
        self.0.resize(self.0.len().next_multiple_of(ALIGNMENT), 0);
    }
}

pub struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self(bytes)
    }

    /// The next array, or `None` if the bytes do not hold one.
    pub fn slice<T: Pod>(&mut self) -> Option<&'a [T]> {
        let size = usize::try_from(u64::from_ne_bytes(*self.0.first_chunk()?)).ok()?;
        let (section, rest) = self.0.get(ALIGNMENT..)?.split_at_checked(size.checked_next_multiple_of(ALIGNMENT)?)?;
        self.0 = rest;
        bytemuck::try_cast_slice(&section[..size]).ok()
    }

    /// The next array, which must have `N` items.
    pub fn array<T: Pod, const N: usize>(&mut self) -> Option<&'a [T; N]> {
        self.slice()?.try_into().ok()
    }

    pub fn remaining(&self) -> &'a [u8] {
        self.0
    }
}
