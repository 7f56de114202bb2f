//! Fetching from a mirror on loopback, and what happens to damaged files.

use std::cell::RefCell;
use std::fs;
use std::path::PathBuf;
use std::sync::OnceLock;

use lorebook_core::Code;
use lorebook_models::{Embedder, ModelCache};
use tempfile::TempDir;

use crate::server::{Reply, Server};
use crate::{cache_with, default_spec, load};

const NO_PROGRESS: &dyn Fn(u64, u64) = &|_, _| {};

fn empty_cache() -> (TempDir, ModelCache) {
    let dir = TempDir::new().unwrap();
    let cache = ModelCache::new(dir.path().join("models"));
    (dir, cache)
}

/// One of the default model's published files, downloaded once into the build folder.
fn published(name: &str) -> Vec<u8> {
    static FOLDER: OnceLock<PathBuf> = OnceLock::new();
    let folder = FOLDER.get_or_init(|| {
        let spec = default_spec();
        let folder = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join(spec.revision);
        fs::create_dir_all(&folder).unwrap();
        let lock = fs::File::create(folder.join("lock")).unwrap();
        lock.lock().unwrap();
        let hub = std::env::var("HF_ENDPOINT").unwrap_or_else(|_| "https://huggingface.co".to_owned());
        for file in [&spec.tokenizer, &spec.weights] {
            let path = folder.join(file.name);
            if !fs::metadata(&path).is_ok_and(|found| found.len() == file.size) {
                let url = format!("{hub}/{}/resolve/{}/{}", spec.repository, spec.revision, file.name);
                let mut body = https_agent().get(url).call().unwrap().into_body().into_reader();
                std::io::copy(&mut body, &mut fs::File::create(path).unwrap()).unwrap();
            }
        }
        folder
    });
    fs::read(folder.join(name)).unwrap()
}

#[allow(deprecated, reason = "the same provider as the library's")]
fn https_agent() -> ureq::Agent {
    let tls = ureq::tls::TlsConfig::builder()
        .root_certs(ureq::tls::RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(rustls::crypto::ring::default_provider().into());
    ureq::Agent::config_builder().tls_config(tls.build()).build().new_agent()
}

/// Has only the main branch, and redirects to its storage as Hugging Face does.
fn mirror() -> Server {
    published(default_spec().tokenizer.name);
    Server::start(|request, _| match request.path.rsplit_once('/').unwrap() {
        ("/storage", name) => Reply::new(200, published(name)),
        (folder, name) if folder.ends_with("/main") => Reply::with_header(302, "Location", &format!("/storage/{name}")),
        _ => Reply::new(404, ""),
    })
}

fn files_in(cache: &ModelCache) -> Vec<String> {
    let entries = fs::read_dir(cache.path(default_spec()).parent().unwrap()).unwrap();
    let names = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap());
    names.filter(|name| name != ".lock").collect()
}

fn assert_works(cache: &ModelCache) {
    assert!(cache.has(default_spec()));
    assert_eq!(cache.embedder(default_spec()).unwrap().embed_query("kiln"), load(default_spec()).embed_query("kiln"));
}

/// A cache holding the default model as `damage` leaves it.
fn damaged(damage: impl Fn(&mut Vec<u8>)) -> (TempDir, ModelCache) {
    let (dir, cache) = empty_cache();
    let mut bytes = fs::read(cache_with(default_spec()).path(default_spec())).unwrap();
    damage(&mut bytes);
    let path = cache.path(default_spec());
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, bytes).unwrap();
    (dir, cache)
}

#[test]
fn loading_never_downloads() {
    let (dir, cache) = empty_cache();
    assert!(!cache.has(default_spec()));
    for error in [cache.embedder(default_spec()).err().unwrap(), cache.reranker().err().unwrap()] {
        assert_eq!(error.code, Code::ModelUnavailable);
        assert!(error.message.contains("has not been downloaded"));
    }
    assert_eq!(fs::read_dir(dir.path()).unwrap().count(), 0);
}

#[test]
fn racing_fetches_download_once_and_report_progress() {
    let ((_dir, cache), mirror) = (empty_cache(), mirror());
    let fetch = || {
        let reports = RefCell::new(Vec::new());
        cache
            .fetch(default_spec(), Some(&mirror.url), &|done, total| reports.borrow_mut().push((done, total)))
            .unwrap();
        assert_works(&cache);
        reports.into_inner()
    };
    let reports = std::thread::scope(|scope| [(); 4].map(|()| scope.spawn(fetch)).map(|thread| thread.join().unwrap()));

    let (reports, total) = (reports.concat(), default_spec().download_size());
    assert!(reports.is_sorted() && reports.last() == Some(&(total, total)));
    assert_eq!(mirror.requests().iter().filter(|request| request.path.starts_with("/storage")).count(), 2);
    assert_eq!(files_in(&cache), ["prepared-2.bin"]);
}

#[test]
fn a_busy_server_is_asked_again() {
    let (_dir, cache) = empty_cache();
    let server = Server::start(|request, number| match number {
        0 => Reply::with_header(429, "Retry-After", "0"),
        2 => Reply::new(502, ""),
        _ => Reply::new(200, published(request.path.rsplit_once('/').unwrap().1)),
    });
    cache.fetch(default_spec(), Some(&server.url), NO_PROGRESS).unwrap();
    assert!(cache.has(default_spec()) && server.requests().len() == 4);
}

#[test]
fn a_bad_download_leaves_nothing() {
    type Answer = fn() -> Reply;
    let replies: [(Answer, &str); 4] = [
        (|| Reply::new(200, "<html>Sign in to the guest network</html>"), "SHA-256"),
        (|| Reply::new(200, vec![b' '; default_spec().tokenizer.size as usize]), "SHA-256"),
        (|| Reply::Endless, "SHA-256"),
        (|| Reply::new(503, ""), "503"),
    ];
    for (reply, reason) in replies {
        let ((_dir, cache), server) = (empty_cache(), Server::start(move |_, _| reply()));
        let error = cache.fetch(default_spec(), Some(&server.url), NO_PROGRESS).unwrap_err();
        assert_eq!(error.code, Code::ModelUnavailable);
        assert!(error.message.contains(reason), "{error}");
        assert_eq!(files_in(&cache), [""; 0]);
    }
}

#[test]
fn files_put_in_the_folder_need_no_network() {
    let ((_dir, cache), server) = (empty_cache(), Server::start(|_, _| Reply::new(503, "")));
    let spec = default_spec();
    fs::create_dir_all(cache.path(spec).parent().unwrap()).unwrap();
    for name in [spec.tokenizer.name, spec.weights.name] {
        fs::write(cache.path(spec).with_file_name(name), published(name)).unwrap();
    }
    cache.fetch(spec, Some(&server.url), NO_PROGRESS).unwrap();
    assert_works(&cache);
    assert!(server.requests().is_empty());
    assert_eq!(files_in(&cache).len(), 3, "the user's files stay");
}

#[test]
fn a_damaged_file_is_reported_and_then_counts_as_missing() {
    let damages: [fn(&mut Vec<u8>); 7] = [
        Vec::clear,
        |bytes| bytes.truncate(100),
        |bytes| bytes.truncate(bytes.len() - 1),
        |bytes| bytes[..4096].fill(0xff),
        |bytes| bytes[1000] ^= 1,
        |bytes| bytes[5_000_000] ^= 1,
        // Only the word embeddings, which are checked as they are used.
        |bytes| bytes.iter_mut().rev().take(11_500_000).for_each(|byte| *byte ^= 1),
    ];
    for damage in damages {
        let (_dir, cache) = damaged(damage);
        let error = cache.embedder(default_spec()).and_then(|embedder| embedder.embed_query("kiln")).unwrap_err();
        assert_eq!(error.code, Code::ModelUnavailable);
        assert!(error.message.contains("is damaged"), "{error}");
        assert!(!cache.has(default_spec()));
    }
}

#[test]
fn a_fetch_repairs_damage_that_no_text_has_met() {
    let (_dir, cache) = damaged(|bytes| *bytes.iter_mut().rev().nth(1000).unwrap() ^= 1);
    cache.fetch(default_spec(), Some(&mirror().url), NO_PROGRESS).unwrap();
    let sound = cache_with(default_spec()).path(default_spec());
    assert!(fs::read(cache.path(default_spec())).unwrap() == fs::read(sound).unwrap());
}
