//! Reads `f32` tensors from a safetensors file.

use serde_json::Value;

pub struct Checkpoint<'a> {
    index: Value,
    data: &'a [u8],
}

impl<'a> Checkpoint<'a> {
    pub fn parse(file: &'a [u8]) -> Option<Self> {
        let (size, rest) = file.split_first_chunk()?;
        let (index, data) = rest.split_at_checked(usize::try_from(u64::from_le_bytes(*size)).ok()?)?;
        Some(Self { index: serde_json::from_slice(index).ok()?, data })
    }

    /// A copy of the tensor's values, since the file need not align them.
    pub fn tensor(&self, name: &str) -> Option<Vec<f32>> {
        // A model with a task head keeps its encoder under this prefix.
        let entry = self.index.get(name).or_else(|| self.index.get(format!("bert.{name}")))?;
        let offset = |end: usize| usize::try_from(entry["data_offsets"][end].as_u64()?).ok();
        let bytes = self.data.get(offset(0)?..offset(1)?).filter(|_| entry["dtype"] == "F32")?;
        Some(bytes.as_chunks().0.iter().map(|&value| f32::from_le_bytes(value)).collect())
    }

    /// The weight and the bias of a PyTorch module.
    pub fn module(&self, name: &str) -> Option<(Vec<f32>, Vec<f32>)> {
        Some((self.tensor(&format!("{name}.weight"))?, self.tensor(&format!("{name}.bias"))?))
    }
}
