//! Vectors as they are stored, and the comparison of a query with them.
//!
//! A memory's bytes are its vectors' width (`u16`), then for each passage a scale (`f32`) and one `i8` per
//! dimension, all little-endian. Products are summed as integers, so every processor gives the same cosine.

/// The largest component of a probe. With `i8` components opposite, sums fit an `i32` up to 8,192 dimensions.
const PROBE_RANGE: f32 = 2047.0;

/// Packs the vectors of one memory's passages. They need not be normalised, but must have one width.
pub fn pack_vectors(vectors: &[Vec<f32>]) -> Vec<u8> {
    let width = vectors.first().map_or(0, Vec::len);
    let mut packed = Vec::with_capacity(2 + vectors.len() * (4 + width));
    packed.extend(u16::try_from(width).unwrap_or(0).to_le_bytes());
    for vector in vectors.iter().filter(|vector| vector.len() == width) {
        let (scale, components) = quantise(vector, f32::from(i8::MAX));
        packed.extend(scale.to_le_bytes());
        packed.extend(components.into_iter().map(|component| (component as i8).cast_unsigned()));
    }
    packed
}

/// The sum of a memory's passage vectors, which stands for its whole text. `None` if the bytes hold no vector.
pub fn whole_vector(packed: &[u8]) -> Option<Vec<f32>> {
    unpack(packed).reduce(|sum, vector| sum.iter().zip(vector).map(|(a, b)| a + b).collect())
}

/// The unit vector of each passage.
pub fn unpack(packed: &[u8]) -> impl Iterator<Item = Vec<f32>> {
    let (width, passages) = packed.split_first_chunk().unwrap_or((&[0; 2], &[]));
    let passages = passages.chunks_exact(4 + usize::from(u16::from_le_bytes(*width)));
    passages.filter_map(<[u8]>::split_first_chunk).filter(|(_, bytes)| !bytes.is_empty()).map(|(scale, bytes)| {
        let scale = f32::from_le_bytes(*scale);
        bytes.iter().map(|byte| scale * f32::from(byte.cast_signed())).collect()
    })
}

/// A query's vector, ready to be compared with packed ones.
#[derive(Debug, Clone, PartialEq)]
pub struct Probe {
    scale: f32,
    components: Vec<i16>,
}

impl Probe {
    /// The vector need not be normalised.
    pub fn new(vector: &[f32]) -> Self {
        let (scale, components) = quantise(vector, PROBE_RANGE);
        Self { scale, components }
    }

    /// The vector, at a length of 1.
    pub fn unit(&self) -> Vec<f32> {
        self.components.iter().map(|&component| f32::from(component) * self.scale).collect()
    }

    /// The cosine of the closest passage. `None` if the bytes hold no vector of this probe's width.
    pub fn cosine(&self, packed: &[u8]) -> Option<f32> {
        let (width, passages) = packed.split_first_chunk()?;
        let width = usize::from(u16::from_le_bytes(*width));
        if width != self.components.len() || passages.len() % (4 + width) != 0 {
            return None;
        }
        let passages = passages.chunks_exact(4 + width).filter_map(<[u8]>::split_first_chunk);
        let cosines = passages.map(|(scale, bytes)| dot(&self.components, bytes) as f32 * f32::from_le_bytes(*scale));
        cosines.reduce(f32::max).map(|cosine| cosine * self.scale).filter(|cosine| cosine.is_finite())
    }
}

/// Whole numbers within `range` of zero, and the scale that gives them unit length.
fn quantise(vector: &[f32], range: f32) -> (f32, Vec<i16>) {
    let largest = vector.iter().fold(0.0_f32, |largest, component| largest.max(component.abs()));
    // A zero or non-finite vector divides to NaN, which casts to zero.
    let components: Vec<i16> = vector.iter().map(|component| (component / largest * range).round() as i16).collect();
    let norm = components.iter().map(|&component| f64::from(component).powi(2)).sum::<f64>().sqrt();
    (if norm > 0.0 { norm.recip() as f32 } else { 0.0 }, components)
}

#[allow(unsafe_code)]
fn dot(probe: &[i16], stored: &[u8]) -> i32 {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") {
        #[target_feature(enable = "avx2")]
        fn with_avx2(probe: &[i16], stored: &[u8]) -> i32 {
            sum_of_products(probe, stored)
        }
        // SAFETY: the processor has just been seen to support AVX2.
        return unsafe { with_avx2(probe, stored) };
    }
    sum_of_products(probe, stored)
}

/// Shaped so that the compiler makes it the multiply-and-add instruction of whichever SIMD it may use.
#[inline(always)]
fn sum_of_products(probe: &[i16], stored: &[u8]) -> i32 {
    let products = probe.iter().zip(stored).map(|(&a, &b)| i32::from(a) * i32::from(b.cast_signed()));
    products.fold(0, i32::wrapping_add)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn the_closest_passage_counts() {
        let packed = pack_vectors(&[vec![0.0, 2.0], vec![3.0, 4.0]]);
        assert!((Probe::new(&[5.0, 0.0]).cosine(&packed).unwrap() - 0.6).abs() < 0.01);
    }

    #[test]
    fn another_width_is_never_compared() {
        let two_narrow = pack_vectors(&[vec![1.0; 2], vec![1.0; 2]]);
        assert_eq!(Probe::new(&[1.0; 8]).cosine(&two_narrow), None);
        assert_eq!(Probe::new(&[1.0; 8]).cosine(&pack_vectors(&[])), None);
    }

    #[test]
    fn a_broken_vector_is_close_to_nothing() {
        for broken in [0.0, f32::NAN, f32::INFINITY] {
            assert_eq!(Probe::new(&[1.0; 4]).cosine(&pack_vectors(&[vec![broken; 4]])), Some(0.0));
        }
    }

    proptest! {
        #[test]
        fn packing_keeps_the_cosine(pairs in prop::collection::vec((-1.0_f32..1.0, -1.0_f32..1.0), 30..400)) {
            let (a, b): (Vec<f32>, Vec<f32>) = pairs.into_iter().unzip();
            let product = |x: &[f32], y: &[f32]| x.iter().zip(y).map(|(x, y)| x * y).sum::<f32>();
            let exact = product(&a, &b) / (product(&a, &a) * product(&b, &b)).sqrt();
            prop_assert!((Probe::new(&a).cosine(&pack_vectors(&[b])).unwrap() - exact).abs() < 0.005);
        }
    }
}
