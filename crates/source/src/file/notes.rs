//! What the reader tells the user, and how text from a file is made safe to show.

#[derive(Default)]
pub struct Notes {
    pub understood: Vec<(&'static str, String)>,
    pub warnings: Vec<String>,
}

impl Notes {
    pub(crate) fn understand(&mut self, topic: &'static str, phrase: impl Into<String>) {
        self.understood.push((topic, phrase.into()));
    }

    pub fn warn(&mut self, warning: impl Into<String>) {
        self.warnings.push(warning.into());
    }
}

/// How often something happened, and where it first did.
#[derive(Default)]
pub struct Tally {
    pub count: usize,
    first: String,
}

impl Tally {
    pub fn add(&mut self, place: impl FnOnce() -> String) {
        if self.count == 0 {
            self.first = place();
        }
        self.count += 1;
    }

    /// Such as `3 rows, the first "Total" on line 9`.
    pub fn spell(&self, noun: &str) -> Option<String> {
        match self.count {
            0 => None,
            1 => Some(format!("1 {noun}, {}", self.first)),
            count => Some(format!("{count} {noun}s, the first {}", self.first)),
        }
    }
}

pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Escapes whatever could steer a terminal or reverse the text around it.
pub fn printable(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for character in text.chars() {
        let reorders = matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if character.is_control() || reorders {
            safe.extend(character.escape_default());
        } else {
            safe.push(character);
        }
    }
    safe
}

pub fn shortened(text: &str, characters: usize) -> String {
    match text.char_indices().nth(characters) {
        Some((cut, _)) => printable(&text[..cut]) + "…",
        None => printable(text),
    }
}

pub fn quoted(text: &str) -> String {
    format!("\"{}\"", shortened(text, 100))
}

pub fn on_line(text: &str, line: u64) -> String {
    format!("{} on line {line}", quoted(text))
}

/// The first few names, and how many more there are.
pub fn listed(names: &[impl AsRef<str>]) -> String {
    const SHOWN: usize = 5;
    let shown: Vec<_> = names.iter().take(SHOWN).map(|name| quoted(name.as_ref())).collect();
    match names.len() {
        0 => "none".to_owned(),
        1..=SHOWN => shown.join(", "),
        count => format!("{} and {} more", shown.join(", "), count - SHOWN),
    }
}
