//! The table of word embeddings, in int8.
//!
//! It is most of a model's file and a text needs only a few rows of it, so each row has a checksum of its own.

use super::linear::quantize_weights;
use super::{Checkpoint, WIDTH};
use crate::sections::{Reader, Writer};

/// `WIDTH` codes, their scale, and a checksum of both.
type Row = [u8; WIDTH + 8];

pub struct Words<'a>(&'a [Row]);

impl<'a> Words<'a> {
    pub fn prepare(checkpoint: &Checkpoint, out: &mut Writer) -> Option<()> {
        let mut rows = Vec::new();
        for values in checkpoint.tensor("embeddings.word_embeddings.weight")?.chunks_exact(WIDTH) {
            let (codes, scale) = quantize_weights(values);
            let start = rows.len();
            rows.extend_from_slice(bytemuck::cast_slice(&codes));
            rows.extend(scale.to_ne_bytes());
            rows.extend(crc32fast::hash(&rows[start..]).to_ne_bytes());
        }
        out.push::<u8>(&rows);
        Some(())
    }

    pub fn read(from: &mut Reader<'a>) -> Option<Self> {
        from.slice().map(Self)
    }

    pub fn are_intact(&self, ids: &[u32]) -> bool {
        ids.iter().all(|&id| self.0.get(id as usize).is_some_and(is_intact))
    }

    pub fn all_intact(&self) -> bool {
        self.0.iter().all(is_intact)
    }

    pub fn embedding(&self, id: u32) -> [f32; WIDTH] {
        let row = &self.0[id as usize];
        let scale: f32 = bytemuck::pod_read_unaligned(&row[WIDTH..WIDTH + 4]);
        std::array::from_fn(|index| f32::from(row[index].cast_signed()) * scale)
    }
}

fn is_intact(row: &Row) -> bool {
    let (content, checksum) = row.split_at(WIDTH + 4);
    crc32fast::hash(content).to_ne_bytes() == checksum
}
