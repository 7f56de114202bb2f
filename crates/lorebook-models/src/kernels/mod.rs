//! The inner loops, once for each instruction set, and the choice between them at run time.
//!
//! The encoder is written once, generic over [`Kernel`] and inlined into [`Kernel::enter`], so the compiler also
//! vectorises its element-wise steps for that instruction set.

#[cfg(target_arch = "aarch64")]
mod arm;
mod portable;
#[cfg(target_arch = "x86_64")]
mod x86;

/// How many output columns a kernel computes at once.
pub const PANEL: usize = 32;

/// Four consecutive inputs' weights for each column of a panel: the operand of one dot-product instruction.
pub type WeightGroup = [[i8; 4]; PANEL];

/// This times the greatest activation still fits an `i16`.
pub const GREATEST_SUM: f32 = 128.0;

/// The greatest total of a column's weights of one sign, among the fours whose products AVX2 adds in 16 bits.
pub fn greatest_sum(column: &[f32]) -> f32 {
    let fours = column.as_chunks().0.iter().flat_map(|&[a, b, c, d, e, f, g, h]| [[a, b, e, f], [c, d, g, h]]);
    let sums =
        fours.flat_map(|four| [1.0_f32, -1.0].map(|sign| four.iter().map(|weight| (sign * weight).max(0.0)).sum()));
    sums.fold(0.0, f32::max)
}

/// Work that can be compiled for any instruction set. `run` must be `#[inline(always)]`, as must all that it calls.
pub trait Task {
    type Output;
    fn run<K: Kernel>(self, kernel: K) -> Self::Output;
}

/// An instruction set. Holding a value proves that this processor has it.
pub trait Kernel: Copy {
    /// The most rows that `dot` can keep in registers.
    const DOT_ROWS: usize;
    /// The most rows that `mix` can keep in registers.
    const MIX_ROWS: usize;
    /// Whether `dot` reads activations as `i8` instead of `u8`.
    const SIGNED: bool;

    /// Runs `task`, compiled for this instruction set.
    fn enter<T: Task>(self, task: T) -> T::Output;

    /// The exact product of `R` rows of activations and a panel of weights whose [`greatest_sum`] is at most
    /// [`GREATEST_SUM`] in every column.
    fn dot<const R: usize>(self, rows: [&[[u8; 4]]; R], panel: &[WeightGroup]) -> [[i32; PANEL]; R];

    /// Starts fetching weights that `dot` will soon need, unless it does that itself.
    #[inline(always)]
    fn prefetch(self, _weights: &[WeightGroup]) {}

    /// For each of `R` rows of factors, the sum of `vectors` weighted by them.
    fn mix<const R: usize>(self, factors: [&[f32]; R], vectors: &[[f32; PANEL]]) -> [[f32; PANEL]; R];

    /// `a * b + c`.
    #[inline(always)]
    fn mul_add(a: f32, b: f32, c: f32) -> f32 {
        a.mul_add(b, c)
    }
}

/// A kernel that this processor can run.
#[derive(Clone, Copy)]
pub enum Available {
    #[cfg(target_arch = "x86_64")]
    Avx512(x86::Avx512),
    #[cfg(target_arch = "x86_64")]
    Avx2(x86::Avx2),
    #[cfg(target_arch = "aarch64")]
    Neon(arm::Neon),
    Portable,
}

impl Available {
    /// Fastest first.
    pub fn all() -> impl Iterator<Item = Self> {
        [
            #[cfg(target_arch = "x86_64")]
            x86::Avx512::detect().map(Self::Avx512),
            #[cfg(target_arch = "x86_64")]
            x86::Avx2::detect().map(Self::Avx2),
            #[cfg(target_arch = "aarch64")]
            arm::Neon::detect().map(Self::Neon),
            Some(Self::Portable),
        ]
        .into_iter()
        .flatten()
    }

    pub fn fastest() -> Self {
        Self::all().next().unwrap_or(Self::Portable)
    }

    pub fn run<T: Task>(self, task: T) -> T::Output {
        match self {
            #[cfg(target_arch = "x86_64")]
            Self::Avx512(kernel) => kernel.enter(task),
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(kernel) => kernel.enter(task),
            #[cfg(target_arch = "aarch64")]
            Self::Neon(kernel) => kernel.enter(task),
            Self::Portable => portable::Portable.enter(task),
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            #[cfg(target_arch = "x86_64")]
            Self::Avx512(_) => "AVX-512 VNNI",
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(_) => "AVX2",
            #[cfg(target_arch = "aarch64")]
            Self::Neon(_) => "Neon dot product",
            Self::Portable => "portable",
        }
    }
}

/// The name of the instruction set that models run on here.
pub fn instruction_set() -> &'static str {
    Available::fastest().name()
}

/// Cuts each row to the length of `other`, which lets the compiler drop the inner loop's bounds checks.
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
#[inline(always)]
fn same_length<'a, T, U, const R: usize>(mut rows: [&'a [T]; R], other: &[U]) -> [&'a [T]; R] {
    for row in &mut rows {
        *row = &row[..other.len()];
    }
    rows
}
