//! The folder that holds prepared models.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use lorebook_core::{Code, Error, Result};

use crate::download::{download, is_present};
use crate::model::{self, Model};
use crate::{LocalEmbedder, ModelFile, ModelSpec, RERANKER, Reranker, unavailable};

/// A folder of models, one subfolder each, that any number of processes can share.
#[derive(Debug, Clone)]
pub struct ModelCache {
    dir: PathBuf,
}

impl ModelCache {
    /// Touches nothing on disk.
    pub fn new(dir: PathBuf) -> Self {
        Self { dir }
    }

    /// Where the prepared model is, or would be.
    pub fn path(&self, spec: &ModelSpec) -> PathBuf {
        self.dir.join(spec.name).join(model::FILE_NAME)
    }

    /// Whether the model has been fetched. This reads only the file's header.
    pub fn has(&self, spec: &ModelSpec) -> bool {
        model::is_complete(&self.path(spec))
    }

    /// Loads an embedding model. Never downloads.
    pub fn embedder(&self, spec: &'static ModelSpec) -> Result<LocalEmbedder> {
        self.open(spec).map(LocalEmbedder::new)
    }

    /// Loads [`RERANKER`]. Never downloads.
    pub fn reranker(&self) -> Result<Reranker> {
        Reranker::new(self.open(&RERANKER)?)
    }

    /// Reads the whole file, and removes it if it is damaged. Never downloads.
    pub fn check(&self, spec: &'static ModelSpec) -> Result<()> {
        self.open(spec)?.fully_checked().map(drop)
    }

    /// Makes sure that the model is here and undamaged, downloading it if need be from `endpoint` or Hugging Face.
    ///
    /// `progress` gets the bytes done and the total, and only if something is downloaded. Published files that are
    /// already in the model's subfolder are used instead.
    pub fn fetch(&self, spec: &'static ModelSpec, endpoint: Option<&str>, progress: &dyn Fn(u64, u64)) -> Result<()> {
        let is_sound = || self.check(spec).is_ok();
        if is_sound() {
            return Ok(());
        }
        let fetch = || {
            let folder = self.dir.join(spec.name);
            let _lock = lock(&folder).map_err(|error| Error::file("write to", &folder, error))?;
            // Whoever held the lock may have done the work.
            if is_sound() { Ok(()) } else { self.install(spec, &folder, endpoint, progress) }
        };
        fetch().map_err(|error| Error::new(Code::ModelUnavailable, error.message, error.hint))
    }

    fn open(&self, spec: &'static ModelSpec) -> Result<Model> {
        Model::open(spec, self.path(spec))
    }

    fn install(
        &self,
        spec: &ModelSpec,
        folder: &Path,
        endpoint: Option<&str>,
        progress: &dyn Fn(u64, u64),
    ) -> Result<()> {
        let partials =
            [spec.tokenizer.name, spec.weights.name, model::FILE_NAME].map(|name| Partial::new(folder, name));
        let [tokenizer, weights, prepared] = &partials;
        let obtain = |file: &ModelFile, partial: &Partial, done_before: u64| {
            let mut path = folder.join(file.name);
            if !is_present(file, &path) {
                path.clone_from(&partial.0);
                download(spec, file, endpoint, &path, &|done| progress(done_before + done, spec.download_size()))?;
            }
            model::map(&path).map_err(|error| Error::file("read", &path, error))
        };
        let tokenizer = obtain(&spec.tokenizer, tokenizer, 0)?;
        let weights = obtain(&spec.weights, weights, spec.tokenizer.size)?;
        let bytes = model::prepare(spec, &tokenizer, &weights).ok_or_else(|| {
            unavailable(format!("The files of {} are not laid out as expected.", spec.name), "Please report this.")
        })?;
        let path = self.path(spec);
        prepared.publish(&bytes, &path).map_err(|error| Error::file("write", &path, error))
    }
}

/// Waits for the folder's lock, which the system releases however its holder ends.
fn lock(folder: &Path) -> io::Result<File> {
    fs::create_dir_all(folder)?;
    let file = File::options().create(true).truncate(false).write(true).open(folder.join(".lock"))?;
    file.lock()?;
    Ok(file)
}

/// A working file, deleted when dropped. Its name is fixed, so what a killed process leaves is overwritten.
struct Partial(PathBuf);

impl Partial {
    fn new(folder: &Path, name: &str) -> Self {
        Self(folder.join(format!("{name}.partial")))
    }

    fn publish(&self, bytes: &[u8], path: &Path) -> io::Result<()> {
        let mut file = File::create(&self.0)?;
        file.write_all(bytes)?;
        file.sync_all()?;
        fs::rename(&self.0, path)
    }
}

impl Drop for Partial {
    fn drop(&mut self) {
        // It may never have been made, or have been renamed.
        let _ = fs::remove_file(&self.0);
    }
}
