//! Aligned columns. On a terminal the last one is cut to fit; in a pipe it is whole.

use anstyle::Style;
use lorebook_core::text::one_line;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::{PLAIN, QUIET, Text};

const GAP: usize = 2;
const NARROWEST_LAST_COLUMN: usize = 24;

#[derive(Default)]
pub struct Table {
    rows: Vec<Vec<(Style, String)>>,
}

impl Table {
    pub fn with_headings(headings: &[&str]) -> Self {
        Self { rows: vec![headings.iter().map(|heading| (QUIET, heading.to_uppercase())).collect()] }
    }

    pub fn row<const N: usize>(&mut self, cells: [(Style, &str); N]) -> &mut Self {
        self.rows.push(cells.into_iter().map(|(style, cell)| (style, one_line(cell))).collect());
        self
    }

    /// A labelled value. An empty one is left out.
    pub fn field(&mut self, label: &str, value: impl AsRef<str>) -> &mut Self {
        if value.as_ref().is_empty() { self } else { self.row([(QUIET, label), (PLAIN, value.as_ref())]) }
    }

    pub fn write_to(&self, text: &mut Text) {
        let width_of =
            |column: usize| self.rows.iter().filter_map(|row| row.get(column)).map(|(_, cell)| cell.width()).max();
        let widths: Vec<usize> = (0..).map_while(width_of).collect();
        let terminal = terminal_size::terminal_size_of(std::io::stdout()).map(|(width, _)| usize::from(width.0));
        for row in &self.rows {
            let filled = row.iter().rposition(|(_, cell)| !cell.is_empty()).unwrap_or(0);
            let Some(((style, last), leading)) = row[..=filled].split_last() else { continue };
            let mut used = 0;
            for ((style, cell), width) in leading.iter().zip(&widths).filter(|(_, width)| **width > 0) {
                text.add(*style, cell).add(PLAIN, " ".repeat(width + GAP - cell.width()));
                used += width + GAP;
            }
            let room = terminal.map_or(usize::MAX, |width| width.saturating_sub(used).max(NARROWEST_LAST_COLUMN));
            text.line(*style, cut(last, room));
        }
    }
}

fn cut(cell: &str, room: usize) -> String {
    if cell.width() <= room {
        return cell.to_owned();
    }
    let mut used = 1;
    let fits = |character: &char| {
        used += character.width().unwrap_or(0);
        used <= room
    };
    cell.chars().take_while(fits).chain(['…']).collect()
}
