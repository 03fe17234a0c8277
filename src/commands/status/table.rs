//! Lays out rows of text within a terminal's width.

use console::{Alignment, Term, measure_text_width, pad_str, truncate_str};

const GAP: &str = "  ";
/// A last column that is narrower than this would say nothing, and is left out.
const MIN_NOTE_COLUMNS: usize = 12;
/// Names keep this much room, if they need it, before the last column gets any.
const NAME_COLUMNS: usize = 56;

/// Each bound is None if there is none, as for a pipe.
#[derive(Clone, Copy, Default)]
pub struct Screen {
    pub columns: Option<usize>,
    pub lines: Option<usize>,
}

impl Screen {
    pub fn of_stdout() -> Screen {
        match Term::stdout().size_checked() {
            Some((lines, columns)) => Screen { columns: Some(columns.into()), lines: Some(lines.into()) },
            None => Screen::default(),
        }
    }
}

/// Short figures, and then two texts that are cut to fit.
pub struct Row {
    pub figures: Vec<String>,
    pub name: String,
    pub note: String,
}

impl Row {
    /// The last two titles are those of the name and the note.
    pub fn heading(titles: &[&str]) -> Row {
        let mut figures: Vec<String> = titles.iter().map(|&title| title.into()).collect();
        let note = figures.pop().unwrap_or_default();
        let name = figures.pop().unwrap_or_default();
        Row { figures, name, note }
    }
}

/// `alignments` has one for each figure.
pub fn lay_out(rows: &[Row], alignments: &[Alignment], screen: Screen) -> String {
    let widest = |cell: &dyn Fn(&Row) -> &str| rows.iter().map(|row| measure_text_width(cell(row))).max().unwrap_or(0);
    let widths: Vec<usize> = (0..alignments.len()).map(|column| widest(&|row| &row.figures[column])).collect();
    let figures_width: usize = widths.iter().map(|width| width + GAP.len()).sum();
    let room = screen.columns.map(|columns| columns.saturating_sub(figures_width).max(1));
    let (name_width, note_width) = share_out(room, widest(&|row| &row.name), widest(&|row| &row.note));

    let mut text = String::new();
    for row in rows {
        let mut cells: Vec<String> = Vec::new();
        for (column, figure) in row.figures.iter().enumerate() {
            cells.push(pad_str(figure, widths[column], alignments[column], None).into());
        }
        let name = fit(&row.name, if room.is_some() { name_width } else { usize::MAX });
        cells.push(pad_str(&name, name_width, Alignment::Left, None).into());
        cells.push(fit(&row.note, note_width));
        text += cells.join(GAP).trim_end();
        text.push('\n');
    }
    text
}

/// Returns the widths of the name and the note, given the widest of each.
fn share_out(room: Option<usize>, name: usize, note: usize) -> (usize, usize) {
    // In a pipe nothing is cut, and one long name must not push every note far to the right.
    let Some(room) = room else { return (name.min(NAME_COLUMNS), usize::MAX) };
    let name_width = name.min(NAME_COLUMNS.max(room / 2).max(room.saturating_sub(GAP.len() + note)));
    let note_width = room.saturating_sub(name_width + GAP.len());
    if note_width < MIN_NOTE_COLUMNS.min(note) { (name.min(room), 0) } else { (name_width, note_width) }
}

fn fit(text: &str, width: usize) -> String {
    // The names are the application's, and must not steer the terminal.
    let text = text.replace(char::is_control, "?");
    match width {
        0 => String::new(),
        _ if measure_text_width(&text) <= width => text,
        _ => truncate_str(&text, width, "…").into(),
    }
}
