//! What an agent's folder says about its work: the branch, the machine, and the project's own instructions.

use std::path::Path;

use lorebook_core::capture::{Happening, is_feature_branch};
use lorebook_core::digest;

use crate::Repository;

const INSTRUCTION_FILES: [&str; 5] = ["AGENTS.md", "CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md", "GEMINI.md"];
const LONGEST_INSTRUCTIONS: u64 = 100_000;

/// Tells this machine from the user's others, without naming it.
pub fn machine() -> String {
    // A Mac's host name changes with its network after the first dot.
    let name = gethostname::gethostname();
    digest::short(&format!("{} {}", std::env::consts::OS, name.to_string_lossy().split('.').next().unwrap_or_default()))
}

pub fn checkout_at(folder: &Path) -> Option<String> {
    Some(Repository::around(folder)?.checkout.to_string_lossy().into_owned())
}

pub fn branch_at(folder: &Path) -> Option<String> {
    let own = Repository::around(folder)?.checkout.join(".git");
    // A worktree has a file that names the folder of its own HEAD.
    let linked =
        crate::git::read(&own).and_then(|pointer| Some(own.with_file_name(pointer.strip_prefix("gitdir:")?.trim())));
    let head = crate::git::read(&linked.unwrap_or(own).join("HEAD"))?;
    Some(head.trim().strip_prefix("ref: refs/heads/")?.to_owned())
}

/// The instruction files that the agent's host reads for it.
pub fn instructions_at(folder: &Path) -> String {
    let Some(repository) = Repository::around(folder) else { return String::new() };
    let files = INSTRUCTION_FILES.iter().map(|name| repository.checkout.join(name));
    let small =
        files.filter(|file| file.metadata().is_ok_and(|file| file.is_file() && file.len() <= LONGEST_INSTRUCTIONS));
    let text = small.filter_map(|file| std::fs::read_to_string(file).ok()).collect::<Vec<_>>().join("\n");
    lorebook_core::secrets::mask(&text).0.into_owned()
}

/// Makes the paths of an event in `folder` relative to the checkout, so that subfolders and worktrees agree.
pub fn in_checkout(folder: &Path, happening: &mut Happening) {
    let (Happening::Edited { paths } | Happening::Read { paths }) = happening else { return };
    for path in paths {
        let whole = folder.join(&path);
        if Repository::around(folder).is_some_and(|own| whole.starts_with(own.checkout))
            && let Some(way) = way_to(&whole)
        {
            *path = way;
        }
    }
}

/// A path as it is written from the root of its checkout.
pub fn way_to(path: &Path) -> Option<String> {
    let inside = path.strip_prefix(Repository::around(path)?.checkout).ok()?;
    let mut parts = Vec::new();
    for part in inside.iter().map(|part| part.to_string_lossy()) {
        if part == ".." { drop(parts.pop()?) } else { parts.push(part) }
    }
    Some(parts.join("/"))
}

/// The branches with commits that the default branch lacks. This runs git, since only its graph can tell.
pub fn open_branches(folder: &Path) -> Option<Vec<String>> {
    let refs = |filters: &[String]| {
        let mut git = std::process::Command::new("git");
        git.arg("-C")
            .arg(folder)
            .args(["for-each-ref", "--format=%(refname)"])
            .args(filters)
            .args(["refs/heads", "refs/remotes"]);
        let output = git.stdin(std::process::Stdio::null()).output().ok().filter(|output| output.status.success())?;
        Some(String::from_utf8_lossy(&output.stdout).lines().map(str::to_owned).collect::<Vec<_>>())
    };
    let name = |full: &str| {
        Some(
            full.strip_prefix("refs/heads/")
                .or_else(|| Some(full.strip_prefix("refs/remotes/")?.split_once('/')?.1))?
                .to_owned(),
        )
    };
    let git_folder = Repository::around(folder)?.git_folder;
    let has_refs = git_folder.join("refs/heads").read_dir().is_ok_and(|mut refs| refs.next().is_some())
        || git_folder.join("packed-refs").exists();
    let is_default = |full: &&String| name(full).is_some_and(|name| !is_feature_branch(&name));
    let defaults: Vec<String> =
        has_refs.then(|| refs(&[]))??.iter().filter(is_default).map(|full| format!("--no-merged={full}")).collect();
    Some(refs(&defaults).filter(|_| !defaults.is_empty())?.iter().filter_map(|full| name(full)).take(500).collect())
}
