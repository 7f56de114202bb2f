//! Multi-head self-attention over one sequence, in `f32`.

use std::array::from_fn;

use super::WIDTH;
use super::math::exponentiate;
use crate::kernels::{Kernel, PANEL};

/// A head is exactly as wide as a kernel's panel, so both of its products are calls to [`Kernel::mix`].
const HEAD: usize = PANEL;
const HEADS: usize = WIDTH / HEAD;
const MAX_TILE_ROWS: usize = 8;

/// A token's query, key and value, side by side.
pub type Projections = [f32; 3 * WIDTH];

/// Working space for one head at a time.
pub struct Attention {
    /// Transposed in blocks: `keys[block][dimension][token]`.
    keys: Vec<[[f32; PANEL]; HEAD]>,
    values: Vec<[f32; HEAD]>,
    /// A row of `keys.len()` blocks for each query in a tile.
    scores: Vec<[f32; PANEL]>,
}

impl Attention {
    pub fn new(tokens: usize) -> Self {
        let blocks = tokens.div_ceil(PANEL);
        Self {
            keys: vec![[[0.0; PANEL]; HEAD]; blocks],
            values: vec![[0.0; HEAD]; tokens],
            scores: vec![[0.0; PANEL]; blocks * MAX_TILE_ROWS],
        }
    }

    #[inline(always)]
    pub fn apply<K: Kernel>(&mut self, kernel: K, tokens: &[Projections], out: &mut [[f32; WIDTH]]) {
        for head in 0..HEADS {
            for (token, projections) in tokens.iter().enumerate() {
                let heads = projections.as_chunks::<HEAD>().0;
                for (lanes, value) in self.keys[token / PANEL].iter_mut().zip(&heads[HEADS + head]) {
                    lanes[token % PANEL] = *value;
                }
                self.values[token] = heads[2 * HEADS + head];
            }
            let mut row = 0;
            while row < tokens.len() {
                let (queries, out) = (&tokens[row..], &mut out[row..]);
                row += match queries.len().min(K::MIX_ROWS) {
                    MAX_TILE_ROWS.. => self.tile::<K, MAX_TILE_ROWS>(kernel, head, queries, out),
                    4.. => self.tile::<K, 4>(kernel, head, queries, out),
                    2.. => self.tile::<K, 2>(kernel, head, queries, out),
                    _ => self.tile::<K, 1>(kernel, head, queries, out),
                };
            }
        }
    }

    /// Attends from the first `R` of `queries`, and returns `R`.
    #[inline(always)]
    fn tile<K: Kernel, const R: usize>(
        &mut self,
        kernel: K,
        head: usize,
        queries: &[Projections],
        out: &mut [[f32; WIDTH]],
    ) -> usize {
        let blocks = self.keys.len();
        let queries: [&[f32]; R] = from_fn(|row| &queries[row][head * HEAD..][..HEAD]);
        for (block, keys) in self.keys.iter().enumerate() {
            for (row, scores) in kernel.mix(queries, keys).iter().enumerate() {
                self.scores[row * blocks + block] = *scores;
            }
        }
        let mut totals = [0.0; R];
        for (total, scores) in totals.iter_mut().zip(self.scores.chunks_exact_mut(blocks)) {
            let scores = scores.as_flattened_mut();
            scores[self.values.len()..].fill(f32::NEG_INFINITY);
            *total = exponentiate::<K>(scores, (HEAD as f32).sqrt().recip());
        }
        let mixed = kernel.mix::<R>(from_fn(|row| self.scores[row * blocks..].as_flattened()), &self.values);
        for ((out, mixed), total) in out.iter_mut().zip(&mixed).zip(totals) {
            let share = total.recip();
            for (target, value) in out.as_chunks_mut::<HEAD>().0[head].iter_mut().zip(mixed) {
                *target = value * share;
            }
        }
        R
    }
}
