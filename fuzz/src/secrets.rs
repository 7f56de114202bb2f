//! Secret masking. The input is any text.

use lorebook_core::secrets::{MASK, find, mask};

pub fn check(input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    let (masked, count) = mask(&text);
    assert_eq!(count > 0, find(&text).is_some(), "masking and finding disagree");
    assert_eq!(count == 0, masked == text, "the count is wrong");
    assert_eq!(find(&masked), None, "a secret is left in {masked:?}");
    assert_eq!(mask(&masked), (masked.clone(), 0), "masking twice differs from masking once");
    assert!(count <= text.len() && masked.len() <= text.len() + count * MASK.len(), "the output is not bounded");

    let mut rest = &*text;
    for kept in masked.split(MASK) {
        let at = rest.find(kept).unwrap_or_else(|| panic!("{kept:?} was not in the text, or not in this order"));
        rest = &rest[at + kept.len()..];
    }

    // Joined here, so that no scanner takes this file for a leak.
    let token = ["ghp", "_Zq7Lw2Xv9Rt4Yb6Nc8Md1Kf3Hj5Gs0PaQeUi"].concat();
    let (before, after) = text.split_at(text.floor_char_boundary(text.len() / 2));
    let planted = format!("{before}\n{token}\n{after}");
    let copies = |text: &str| text.matches(&token).count();
    assert!(copies(&mask(&planted).0) < copies(&planted), "the text around a token hides it");
}
