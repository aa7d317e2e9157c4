//! Keeps credentials out of everything that is shown.

use std::fmt;
use std::sync::{Mutex, PoisonError};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

const LONGEST_QUOTE: usize = 400;
/// Shorter values, such as the `1` of `nocache=1`, turn up in any message by chance.
const SHORTEST_SECRET: usize = 4;
/// Enough for every fixed secret, and for rotated tokens until long after they expire.
const MOST_REMEMBERED: usize = 512;

/// Text that may hold a credential. It has no `Display`, and its `Debug` hides it.
#[derive(Clone, Default, PartialEq, Eq, serde::Deserialize)]
pub struct Secret(String);

impl Secret {
    pub fn expose(&self) -> &str {
        &self.0
    }
}

impl From<String> for Secret {
    fn from(text: String) -> Self {
        Self(text)
    }
}

impl From<&str> for Secret {
    fn from(text: &str) -> Self {
        Self(text.to_owned())
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("<hidden>")
    }
}

/// Remembers what was sent, because servers and proxies repeat it in their error messages.
#[derive(Default)]
pub(super) struct Redactor(Mutex<Vec<String>>);

impl Redactor {
    pub fn remember(&self, secret: &str) {
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let after_scheme = secret.rsplit(' ').next().unwrap_or(secret);
        for form in [secret.to_owned(), url_encode(secret), after_scheme.to_owned()] {
            if form.len() >= SHORTEST_SECRET && !matches!(form.as_str(), "true" | "false") {
                known.retain(|other| *other != form);
                known.push(form);
            }
        }
        let excess = known.len().saturating_sub(MOST_REMEMBERED);
        known.drain(..excess);
    }

    /// A server's words, made fit to show.
    pub fn quote(&self, text: &str) -> String {
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner).clone();
        // Longest first, or a secret inside another would leave the rest of that one showing.
        known.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
        let hidden = known.iter().fold(text.to_owned(), |text, secret| text.replace(secret, "***"));
        let mut line = one_line(&hidden);
        if let Some((cut, _)) = line.char_indices().nth(LONGEST_QUOTE) {
            line.replace_range(cut.., "…");
        }
        line
    }
}

/// The text with nothing left in it that a terminal would obey.
pub(super) fn one_line(text: &str) -> String {
    let pieces = text.split(char::is_control).map(str::trim).filter(|piece| !piece.is_empty());
    pieces.collect::<Vec<_>>().join(" ")
}

/// Escapes all but RFC 3986's unreserved characters, which is also the form that SigV4 signs.
pub(super) fn url_encode(text: &str) -> String {
    const RESERVED: &AsciiSet =
        &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');
    utf8_percent_encode(text, RESERVED).to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_is_hidden_in_each_form_before_the_quote_is_cut() {
        let redactor = Redactor::default();
        redactor.remember("Bearer a/b=c");
        redactor.remember("a/b=c&more");
        assert_eq!(redactor.quote("a/b=c, a%2Fb%3Dc%26more, a/b=c&more"), "***, ***, ***");
        let quote = redactor.quote(&format!("{}a/b=c and on", "é".repeat(LONGEST_QUOTE - 3)));
        assert!(quote.ends_with("é***…"), "{quote}");
    }

    #[test]
    fn control_characters_do_not_reach_the_terminal() {
        assert_eq!(one_line("a\u{1b}[2J\r\n  b\u{9b}"), "a [2J b");
    }
}
