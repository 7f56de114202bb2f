//! A vocabulary stored as an open-addressed hash table.

use serde::Deserialize;

use crate::sections::{Reader, Writer};

const EMPTY: u32 = u32::MAX;

pub struct Vocabulary<'a> {
    /// Token ids, placed by the hash of their piece. The length is a power of two.
    slots: &'a [u32],
    /// Token `id` is spelled `spellings[bounds[id]..bounds[id + 1]]`.
    bounds: &'a [u32],
    spellings: &'a [u8],
    /// Each token's log probability. WordPiece has none.
    scores: &'a [f32],
}

#[derive(Deserialize)]
struct TokenizerFile {
    model: TokenizerModel,
}

#[derive(Deserialize)]
struct TokenizerModel {
    vocab: Pieces,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Pieces {
    Numbered(std::collections::HashMap<String, u32>),
    Scored(Vec<(String, f32)>),
}

impl<'a> Vocabulary<'a> {
    /// Writes the table for a Hugging Face `tokenizer.json`.
    pub fn prepare(tokenizer_json: &[u8], out: &mut Writer) -> Option<()> {
        let file: TokenizerFile = serde_json::from_slice(tokenizer_json).ok()?;
        let (pieces, scores): (Vec<String>, Vec<f32>) = match file.model.vocab {
            Pieces::Scored(pieces) => pieces.into_iter().unzip(),
            Pieces::Numbered(ids) => {
                let mut pieces = vec![String::new(); ids.len()];
                for (piece, id) in ids {
                    *pieces.get_mut(id as usize)? = piece;
                }
                (pieces, Vec::new())
            }
        };
        let mut slots = vec![EMPTY; (pieces.len() * 2).next_power_of_two()];
        let mut bounds = vec![0];
        let mut spellings = Vec::new();
        for (id, piece) in (0..).zip(&pieces) {
            let free = probe(piece, slots.len()).find(|&slot| slots[slot] == EMPTY)?;
            slots[free] = id;
            spellings.extend_from_slice(piece.as_bytes());
            bounds.push(u32::try_from(spellings.len()).ok()?);
        }
        out.push(&slots);
        out.push(&bounds);
        out.push(&spellings);
        out.push(&scores);
        Some(())
    }

    pub fn read(from: &mut Reader<'a>) -> Option<Self> {
        Some(Self { slots: from.slice()?, bounds: from.slice()?, spellings: from.slice()?, scores: from.slice()? })
    }

    pub(super) fn id(&self, piece: &str) -> Option<u32> {
        probe(piece, self.slots.len())
            .map(|slot| self.slots[slot])
            .take_while(|&id| id != EMPTY)
            .find(|&id| self.spelling(id as usize) == piece.as_bytes())
    }

    pub(super) fn score(&self, id: u32) -> f32 {
        self.scores[id as usize]
    }

    fn spelling(&self, id: usize) -> &[u8] {
        &self.spellings[self.bounds[id] as usize..self.bounds[id + 1] as usize]
    }
}

/// The slots where `piece` may be, in order. The hash (FNV-1a, folded) is part of the file format.
fn probe(piece: &str, slots: usize) -> impl Iterator<Item = usize> + use<> {
    let hash = piece.bytes().fold(0x811c_9dc5_u32, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193));
    let first = (hash ^ (hash >> 15)) as usize;
    (0..slots).map(move |step| first.wrapping_add(step) & (slots - 1))
}
