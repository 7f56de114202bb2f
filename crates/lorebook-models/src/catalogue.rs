//! The models that Lorebook knows, pinned by digest.

use lorebook_core::Result;

use crate::encoder::WIDTH;
use crate::text::Scheme;
use crate::unavailable;

/// The embedding model used unless the settings name another.
pub const DEFAULT_MODEL: &str = "all-MiniLM-L6-v2";

/// The cosines that mean something in one model's vector space.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Thresholds {
    /// Two short notes from one project that have nothing to do with each other.
    pub unrelated: f32,
    /// Two memories are close enough to mention when one is saved.
    pub similar: f32,
    /// Two memories say the same thing.
    pub duplicate: f32,
    /// Two memories may repeat or contradict each other, and a person should look.
    pub conflict: f32,
    /// Two corrections are on one subject.
    pub same_subject: f32,
    /// Two errors are the same failure.
    pub same_error: f32,
    /// Two decisions are the same choice.
    pub same_decision: f32,
    /// A memory answers a query well enough to be sent unasked.
    pub confident: f32,
}

/// One file of a model's repository.
#[derive(Debug, PartialEq, Eq)]
pub struct ModelFile {
    /// Its path in the repository.
    pub name: &'static str,
    /// Its size in bytes.
    pub size: u64,
    /// Its SHA-256, in lower-case hex.
    pub sha256: &'static str,
}

/// A model of the MiniLM family: where it is published and how to feed it.
#[derive(Debug, PartialEq)]
pub struct ModelSpec {
    /// The name that settings use.
    pub name: &'static str,
    /// Its repository on Hugging Face.
    pub repository: &'static str,
    /// The commit that has the pinned files.
    pub revision: &'static str,
    /// The length of its vectors.
    pub dimensions: usize,
    /// How many tokens of a text it reads; the rest is ignored.
    pub max_tokens: usize,
    /// What it was trained to see before a query.
    pub query_prefix: &'static str,
    /// What it was trained to see before a passage.
    pub passage_prefix: &'static str,
    /// What its cosines mean.
    pub thresholds: Thresholds,
    /// Its vocabulary.
    pub tokenizer: ModelFile,
    /// Its weights.
    pub weights: ModelFile,
    pub(crate) layers: usize,
    pub(crate) scheme: Scheme,
}

const MINILM: ModelSpec = ModelSpec {
    name: DEFAULT_MODEL,
    repository: "sentence-transformers/all-MiniLM-L6-v2",
    revision: "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    dimensions: WIDTH,
    max_tokens: 256,
    query_prefix: "",
    passage_prefix: "",
    thresholds: Thresholds {
        unrelated: 0.15,
        similar: 0.75,
        duplicate: 0.93,
        conflict: 0.85,
        same_subject: 0.58,
        same_error: 0.85,
        same_decision: 0.80,
        confident: 0.5,
    },
    tokenizer: tokenizer(466_247, "be50c3628f2bf5bb5e3a7f17b1f74611b2561a3a27eeab05e5aa30f411572037"),
    weights: weights(90_868_376, "53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db"),
    layers: 6,
    scheme: Scheme::WordPiece,
};

const E5_SMALL: ModelSpec = ModelSpec {
    name: "e5-small-v2",
    repository: "intfloat/e5-small-v2",
    revision: "ffb93f3bd4047442299a41ebb6fa998a38507c52",
    max_tokens: 512,
    query_prefix: "query: ",
    passage_prefix: "passage: ",
    thresholds: Thresholds {
        unrelated: 0.76,
        similar: 0.93,
        duplicate: 0.98,
        conflict: 0.95,
        same_subject: 0.955,
        same_error: 0.96,
        same_decision: 0.945,
        confident: 0.85,
    },
    tokenizer: tokenizer(711_396, "d241a60d5e8f04cc1b2b3e9ef7a4921b27bf526d9f6050ab90f9267a1f9e5c66"),
    weights: weights(133_466_304, "45bfa60070649aae2244fbc9d508537779b93b6f353c17b0f95ceccb1c5116c1"),
    layers: 12,
    ..MINILM
};

const MULTILINGUAL: ModelSpec = ModelSpec {
    name: "paraphrase-multilingual-MiniLM-L12-v2",
    repository: "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    revision: "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    max_tokens: 128,
    thresholds: Thresholds {
        unrelated: 0.13,
        similar: 0.78,
        duplicate: 0.95,
        conflict: 0.85,
        same_subject: 0.72,
        same_error: 0.87,
        same_decision: 0.82,
        confident: 0.55,
    },
    tokenizer: tokenizer(9_081_518, "2c3387be76557bd40970cec13153b3bbf80407865484b209e655e5e4729076b8"),
    weights: weights(470_641_600, "eaa086f0ffee582aeb45b36e34cdd1fe2d6de2bef61f8a559a1bbc9bd955917b"),
    layers: 12,
    scheme: Scheme::Unigram,
    ..MINILM
};

/// Every embedding model, the default first.
pub static EMBEDDING_MODELS: [ModelSpec; 3] = [MINILM, E5_SMALL, MULTILINGUAL];

/// The cross-encoder behind deep recall. It makes no vectors, so its thresholds are unused.
pub static RERANKER: ModelSpec = ModelSpec {
    name: "ms-marco-MiniLM-L6-v2",
    repository: "cross-encoder/ms-marco-MiniLM-L6-v2",
    revision: "233902d25c440f23af6f7d6e94d2946bac0bee0a",
    max_tokens: 512,
    tokenizer: E5_SMALL.tokenizer,
    weights: weights(90_870_598, "821d1aa69520101d6e0737f78a042ae25b19e5cb9160701909d10434f4aeb0ae"),
    ..MINILM
};

const fn tokenizer(size: u64, sha256: &'static str) -> ModelFile {
    ModelFile { name: "tokenizer.json", size, sha256 }
}

const fn weights(size: u64, sha256: &'static str) -> ModelFile {
    ModelFile { name: "model.safetensors", size, sha256 }
}

impl ModelSpec {
    /// The embedding model with this name or repository, in any letter case.
    pub fn find(name: &str) -> Result<&'static ModelSpec> {
        let wanted = name.trim();
        EMBEDDING_MODELS
            .iter()
            .find(|spec| spec.name.eq_ignore_ascii_case(wanted) || spec.repository.eq_ignore_ascii_case(wanted))
            .ok_or_else(|| {
                let names = EMBEDDING_MODELS.each_ref().map(|spec| spec.name).join(", ");
                unavailable(
                    format!("There is no embedding model named {name:?}."),
                    format!("Choose from: {names}, or none."),
                )
            })
    }

    /// Identifies the model's vector space. Vectors with different labels must never be compared.
    pub fn label(&self) -> &'static str {
        self.name
    }

    /// How many bytes fetching the model downloads.
    pub fn download_size(&self) -> u64 {
        self.tokenizer.size + self.weights.size
    }
}
