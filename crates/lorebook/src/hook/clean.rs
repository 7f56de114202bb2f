//! Cleaning a hook's event, with the digests of what its session has hidden so far.

use std::fs;
use std::hash::{BuildHasher, RandomState};
use std::path::Path;

use lorebook_api::{Happening, Result, Timestamp};
use lorebook_core::capture::Cleaner;
use lorebook_core::context::handle_of;
use lorebook_core::secrets::Echoes;
use lorebook_core::settings::Settings;
use lorebook_core::time;
use lorebook_engine::Options;
use lorebook_hosts::hook::HookInput;
use serde::{Deserialize, Serialize};

use super::log::{read_json, write_json};

/// A session's digests go this long after its last prompt.
const KEPT_DAYS: usize = 1;

#[derive(Serialize, Deserialize)]
struct SavedEchoes {
    used_at: Timestamp,
    echoes: Echoes,
}

pub fn cleaned(mut input: HookInput, options: &Options, settings: &Settings, now: Timestamp) -> Result<HookInput> {
    let folder = options.home().join("echoes");
    if input.events.is_empty() {
        remove_expired(&folder, now);
        return Ok(input);
    }
    let handle = handle_of(&input.session);
    let (file, mark) = (folder.join(&handle), options.home().join("hidden").join(&handle));
    // A summary may retell what was hidden long after the digests have gone, so a mark outlasts them.
    input.events.retain(|event| !matches!(event.happening, Happening::Summarised { .. }) || !mark.exists());
    let echoes = read_json::<SavedEchoes>(&file)
        .map_or_else(|| Echoes::new(RandomState::new().hash_one(())), |kept| kept.echoes);
    let mut cleaner = Cleaner { echoes, sensitive_files: &settings.capture.sensitive_files };
    input.events.iter_mut().for_each(|event| _ = cleaner.clean(event));
    let has_prompt = input.events.iter().any(|event| matches!(event.happening, Happening::Prompt { .. }));
    if !cleaner.echoes.is_empty() && has_prompt {
        options.create_home()?;
        write_json(&mark, &())?;
        write_json(&file, &SavedEchoes { used_at: now, echoes: cleaner.echoes })?;
    }
    Ok(input)
}

fn remove_expired(folder: &Path, now: Timestamp) {
    for file in fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()) {
        if read_json::<SavedEchoes>(&file).is_some_and(|kept| kept.used_at < time::days_before(now, KEPT_DAYS)) {
            let _ = fs::remove_file(file);
        }
    }
}
