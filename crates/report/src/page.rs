//! The document around a report: its style, its script, and a policy that allows nothing else.

use base64::prelude::{BASE64_STANDARD, Engine};
use maud::{DOCTYPE, Markup, PreEscaped, html};
use sha2::{Digest, Sha256};

const STYLES: [&str; 2] =
    [include_str!("../assets/page.css"), include_str!("../assets/charts.css")];
/// Each after those that it imports.
const MODULES: [&str; 7] = [
    include_str!("../assets/history.js"),
    include_str!("../assets/axes.js"),
    include_str!("../assets/view.js"),
    include_str!("../assets/draw.js"),
    include_str!("../assets/readout.js"),
    include_str!("../assets/gestures.js"),
    include_str!("../assets/explorer.js"),
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Script {
    None,
    Zoom,
}

pub fn document(title: &str, script: Script, content: &Markup) -> String {
    let style = join_lines(STYLES.iter().flat_map(|sheet| sheet.lines()));
    let script = (script == Script::Zoom).then(bundle);
    let policy = format!(
        "default-src 'none'; style-src {}; script-src {}; base-uri 'none'; form-action 'none'",
        hash_source(&style),
        script.as_deref().map_or_else(|| "'none'".to_owned(), hash_source),
    );
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy" content=(policy);
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta name="color-scheme" content="light dark";
                title { (title) " · Foresail" }
                style { (PreEscaped(style)) }
            }
            body {
                main { (content) }
                footer {
                    "Made by Foresail " (env!("CARGO_PKG_VERSION"))
                    ". This page is one file and makes no network request."
                }
                @if let Some(script) = script { script type="module" { (PreEscaped(script)) } }
            }
        }
    };
    page.into_string().replace(is_unprintable, "\u{fffd}")
}

/// Control characters, and those that would turn the figures after a name back to front.
fn is_unprintable(c: char) -> bool {
    (c.is_control() && !matches!(c, '\n' | '\t'))
        || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// The modules as one, since an inline script cannot import.
fn bundle() -> String {
    let lines = MODULES.iter().flat_map(|module| module.lines());
    join_lines(
        lines
            .filter(|line| !line.starts_with("import "))
            .map(|line| line.strip_prefix("export ").unwrap_or(line)),
    )
}

/// With plain line feeds however the source was checked out: a browser hashes those.
fn join_lines<'a>(lines: impl Iterator<Item = &'a str>) -> String {
    lines.flat_map(|line| [line, "\n"]).collect()
}

fn hash_source(text: &str) -> String {
    format!("'sha256-{}'", BASE64_STANDARD.encode(Sha256::digest(text)))
}
