//! Plain text for a terminal.

use textwrap::core::display_width;
use textwrap::{Options, WordSplitter};

const WIDTH: usize = 100;

#[derive(Clone, Copy)]
pub enum Align {
    Left,
    Right,
}

/// Text from the input, with whatever could move the cursor or reorder the line spelled out.
pub fn printable(text: &str) -> String {
    let steers =
        |c: char| c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    text.chars()
        .map(|c| if steers(c) { c.escape_default().to_string() } else { c.to_string() })
        .collect()
}

/// Wrapped text after `lead`, with later lines under the first.
pub fn paragraph(lead: &str, text: &str) -> String {
    let indent = " ".repeat(display_width(lead));
    let options = Options::new(WIDTH).initial_indent(lead).subsequent_indent(&indent);
    textwrap::fill(
        &printable(text),
        options.break_words(false).word_splitter(WordSplitter::NoHyphenation),
    ) + "\n"
}

/// Topics and their phrases, in two columns.
pub fn facts(facts: &[(&str, String)]) -> String {
    let width = facts.iter().map(|(topic, _)| display_width(topic)).max().unwrap_or(0);
    facts.iter().map(|(topic, phrase)| paragraph(&format!("  {topic:width$}  "), phrase)).collect()
}

pub fn table(columns: &[(&str, Align)], rows: &[Vec<String>]) -> String {
    let header = columns.iter().map(|(title, _)| (*title).to_owned()).collect();
    let body = rows.iter().map(|row| row.iter().map(|cell| printable(cell)).collect());
    let rows: Vec<Vec<String>> = std::iter::once(header).chain(body).collect();
    let widest = |column: usize| {
        rows.iter().filter_map(|row| row.get(column)).map(|cell| display_width(cell)).max()
    };
    let widths: Vec<usize> = (0..columns.len()).map(|column| widest(column).unwrap_or(0)).collect();
    let line = |row: &Vec<String>| {
        let cells = row.iter().zip(columns).zip(&widths).map(|((cell, (_, align)), width)| {
            let padding = " ".repeat(width - display_width(cell));
            match align {
                Align::Left => format!("  {cell}{padding}"),
                Align::Right => format!("  {padding}{cell}"),
            }
        });
        cells.collect::<String>().trim_end().to_owned() + "\n"
    };
    rows.iter().map(line).collect()
}
