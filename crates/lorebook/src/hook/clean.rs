//! Taking out of an event what must reach neither a disk nor a server.

use lorebook_api::Timestamp;
use lorebook_core::settings::Settings;
use lorebook_engine::Options;
use lorebook_hosts::hook::Call;

pub fn cleaned(mut call: Call, _options: &Options, _settings: &Settings, _now: Timestamp) -> Call {
    if let Some(event) = &mut call.event {
        event.clean();
    }
    call
}
