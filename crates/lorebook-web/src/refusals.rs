//! Refusals in the page's own terms. The engine's hints name commands and flags, and a person here has controls.

use lorebook_api::{Code, Error};

/// `error` as the page at `path` tells it.
pub fn worded(error: &Error, path: &str) -> Error {
    let is_editor = ["/memories/new", "/memories/edit", "/memories/supersede"].contains(&path);
    let names_an_operation = error.code == Code::Forbidden && error.message.contains('`');
    let message = match error.code {
        _ if names_an_operation => "Your login does not allow that.",
        Code::MemoryVersionConflict if is_editor => "Someone has changed this memory since you opened it.",
        _ => &error.message,
    };
    let hint = match error.code {
        Code::Forbidden => "Ask an admin to do it, or for a login that may.",
        Code::MemoryContainsSecret if is_editor => "Take it out, or tick “This is no secret”.",
        Code::MemoryContainsSecret => "Take it out of the text.",
        Code::MemoryTooLong if is_editor => "Shorten it, or choose Index or Search under “How it reaches the model”.",
        Code::MemoryTooLong => "Shorten the text.",
        Code::MemoryScopeFull => "Make room under Memories: select some, then “Forget” or “Only when relevant”.",
        Code::MemoryNameTaken if is_editor => "Choose another Name, or open the other memory and press “Supersede”.",
        Code::MemoryNameTaken => "Give the other memory a new name first, with its “Edit” button.",
        Code::MemoryDescriptionInvalid => "Write one line of at most 200 characters under Description.",
        Code::MemoryVersionConflict if is_editor => "Compare it with yours below, then save again to replace it.",
        Code::MemoryVersionConflict => "Nothing was done. The page now shows how things stand.",
        Code::MemoryNotFound => "Look for it under Memories, in Live, Superseded and Trashed.",
        Code::MemoryScopeUnknown => "Choose a project from the menu, or create one under “All scopes…”.",
        Code::ReviewItemNotFound => "One of its memories has changed, or someone has already decided.",
        Code::ChangeNotFound => "The Audit log lists the changes.",
        Code::InsightNotFound => "Insights lists those that there are.",
        Code::SessionNotFound => "Sessions lists those that there are.",
        _ if error.hint.contains("`lorebook remember`") => {
            "If it holds for everyone, save it with “New memory” and share that."
        }
        _ if error.hint.contains("--visibility") => "Set Visibility to shared, under “More settings”.",
        _ if error.hint.contains("`--") => "Correct it, and try again.",
        _ => &error.hint,
    };
    Error::new(error.code, message, hint)
}
