//! The inner loop of a search through sketches: how far each of a group of sign patterns is from the query's.

/// Patterns that are compared at once.
pub const LANES: usize = 32;
pub const QUERY_BITS: usize = 3;

/// The same byte of each pattern in a group.
pub type Row = [u8; LANES];
/// The same byte of each bit plane of the query, lowest first.
pub type Planes = [u8; QUERY_BITS];

/// Rows whose distances, up to 56 each, can be added in one byte.
const ROWS_PER_SUM: usize = 4;

/// For each lane, how many bits differ from each plane, weighted by the plane's place value.
#[inline(always)]
pub fn distances(rows: &[Row], planes: &[Planes]) -> [u16; LANES] {
    let mut totals = [0_u16; LANES];
    for (rows, planes) in rows.as_chunks::<ROWS_PER_SUM>().0.iter().zip(planes.as_chunks::<ROWS_PER_SUM>().0) {
        let mut sums = [0_u8; LANES];
        for (row, &[ones, twos, fours]) in rows.iter().zip(planes) {
            for (sum, byte) in sums.iter_mut().zip(row) {
                let differing = |plane: u8| (byte ^ plane).count_ones() as u8;
                *sum += differing(ones) + 2 * differing(twos) + 4 * differing(fours);
            }
        }
        totals.iter_mut().zip(sums).for_each(|(total, sum)| *total = total.wrapping_add(sum.into()));
    }
    totals
}

/// AVX2 cannot count bits, but it looks up 32 half-bytes in a table at once, and one table serves all three planes.
#[cfg(target_arch = "x86_64")]
pub mod avx2 {
    use std::arch::x86_64::*;

    use bytemuck::must_cast as cast;

    use super::{LANES, Planes, ROWS_PER_SUM, Row};

    /// The scan waits on memory, and the processor's own prefetching stops at the end of each page.
    const ROWS_AHEAD: usize = 128;

    /// The distance of every low half-byte, and of every high one.
    pub type Tables = [__m128i; 2];

    #[inline]
    #[target_feature(enable = "avx2")]
    pub fn tables(planes: Planes) -> Tables {
        let halves: __m256i = cast([[0_u8, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15]; 2]);
        let bit_counts: __m256i = cast([[0_u8, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4]; 2]);
        let mut sums = _mm256_setzero_si256();
        for plane in planes.into_iter().rev() {
            let plane = _mm256_set_m128i(_mm_set1_epi8((plane >> 4) as i8), _mm_set1_epi8((plane & 15) as i8));
            let differing = _mm256_shuffle_epi8(bit_counts, _mm256_xor_si256(halves, plane));
            sums = _mm256_add_epi8(_mm256_add_epi8(sums, sums), differing);
        }
        cast(sums)
    }

    /// As [`super::distances`].
    #[inline]
    #[target_feature(enable = "avx2")]
    pub fn distances(rows: &[Row], tables: &[Tables]) -> [u16; LANES] {
        let look_up = |table, bytes| {
            _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(table), _mm256_and_si256(bytes, _mm256_set1_epi8(15)))
        };
        let mut totals = [_mm256_setzero_si256(); 2];
        for (rows, tables) in rows.as_chunks::<ROWS_PER_SUM>().0.iter().zip(tables.as_chunks::<ROWS_PER_SUM>().0) {
            for line in [0, 2] {
                _mm_prefetch::<_MM_HINT_T0>(rows.as_ptr().wrapping_add(ROWS_AHEAD + line).cast());
            }
            let mut sums = _mm256_setzero_si256();
            for (&row, &[low, high]) in rows.iter().zip(tables) {
                let row: __m256i = cast(row);
                let both = _mm256_add_epi8(look_up(low, row), look_up(high, _mm256_srli_epi16(row, 4)));
                sums = _mm256_add_epi8(sums, both);
            }
            for (total, half) in totals.iter_mut().zip(cast::<_, [__m128i; 2]>(sums)) {
                *total = _mm256_add_epi16(*total, _mm256_cvtepu8_epi16(half));
            }
        }
        cast(totals)
    }
}
