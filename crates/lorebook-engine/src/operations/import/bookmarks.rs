//! How far importers have read transcripts. The engine only keeps what they say.

use lorebook_api::{Bookmark, Bookmarks, Error, GetBookmarks, Result, build};
use lorebook_store::Writer;

use crate::op_context::OpContext;

const MOST_BOOKMARKS: usize = 1_000;
/// For the source and the session together, which are indexed.
const LONGEST_KEYS: usize = 2_048;
/// Far above any that Lorebook's importer makes.
const LARGEST_PLACE: usize = 1 << 20;

pub fn bookmarks(cx: &OpContext<'_>, request: GetBookmarks) -> Result<Bookmarks> {
    if request.sources.len() > MOST_BOOKMARKS {
        return Err(Error::invalid("Over 1,000 bookmarks were asked for.", "Ask for them in several calls."));
    }
    let (reader, mut bookmarks) = (cx.read()?, Vec::new());
    // A bookmark may quote a session of any project. Without one, its file is only read again.
    for source in request.sources.into_iter().filter(|_| cx.identity.projects().is_none()) {
        let found = reader.bookmark(&source)?;
        bookmarks.extend(found.map(|(session, place)| build!(Bookmark { source, session, place })));
    }
    Ok(build!(Bookmarks { bookmarks }))
}

/// One that is too large is dropped, which only costs reading its file again.
pub fn put(writer: &Writer<'_>, bookmarks: &[Bookmark]) -> Result<()> {
    for Bookmark { source, session, place, .. } in bookmarks.iter().take(MOST_BOOKMARKS) {
        if source.len() + session.len() <= LONGEST_KEYS && place.to_string().len() <= LARGEST_PLACE {
            writer.put_bookmark(source, session, place)?;
        }
    }
    Ok(())
}
