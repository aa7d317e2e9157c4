//! Just enough PromQL to write values safely and to give advice. The server is the judge of syntax.

use std::ops::Range;

use foresail_series::{DAY, HOUR, MINUTE, WEEK};

use super::secret::one_line;

const RATE_FUNCTIONS: [&str; 7] =
    ["rate", "irate", "increase", "delta", "idelta", "deriv", "rollup_rate"];
/// Each is followed by label names, not by an expression.
const GROUPINGS: [&str; 6] = ["by", "without", "on", "ignoring", "group_left", "group_right"];
const KEYWORDS: [&str; 8] = ["and", "or", "unless", "bool", "offset", "atan2", "inf", "nan"];
const COUNTER_ENDINGS: [&str; 6] =
    ["_total", "_count", "_sum", "_bucket", "_controller_requests", "_upstream_rq"];

/// `text` as a PromQL string.
pub(super) fn quote(text: &str) -> String {
    let escape = |c: char| match c {
        '"' | '\\' => format!("\\{c}"),
        _ if c.is_control() => format!("\\u{:04x}", u32::from(c)),
        _ => c.to_string(),
    };
    format!("\"{}\"", text.chars().map(escape).collect::<String>())
}

/// A regular expression that matches only `text`.
pub(super) fn literal_pattern(text: &str) -> String {
    let escaped =
        text.chars().flat_map(|c| [r"\.+*?()|[]{}^$".contains(c).then_some('\\'), Some(c)]);
    escaped.flatten().collect()
}

pub(super) fn is_label_name(text: &str) -> bool {
    text.starts_with(|c: char| !c.is_ascii_digit())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

pub(super) fn spell_window(seconds: i64) -> String {
    if seconds % MINUTE == 0 { format!("{}m", seconds / MINUTE) } else { format!("{seconds}s") }
}

/// The seconds over which a query averages, if it shows any. A recording rule hides its own.
pub fn averaging_window(query: &str) -> Option<i64> {
    Outline::of(query).averaging_window()
}

/// A metric and its matchers, as they stand in a query.
pub(super) struct Selector<'a> {
    pub text: &'a str,
    /// Empty when only matchers are given.
    pub metric: &'a str,
    pub labels: Vec<&'a str>,
    /// Its tokens, and those of an `offset` that follows it.
    tokens: Range<usize>,
    offset: Option<&'a str>,
}

/// The parts of a query that matter for reading demand.
pub(super) struct Outline<'a> {
    query: &'a str,
    tokens: Vec<Range<usize>>,
    pub selectors: Vec<Selector<'a>>,
}

impl<'a> Outline<'a> {
    pub fn of(query: &'a str) -> Self {
        let mut outline = Self { query, tokens: tokenize(query), selectors: Vec::new() };
        let mut at = 0;
        while at < outline.tokens.len() {
            let (word, next) = (outline.word(at), outline.word(at + 1));
            let is_one_of = |words: &[&str], word: &str| words.contains(&&*word.to_lowercase());
            let is_metric = is_name(word)
                && next != "("
                && !is_one_of(&GROUPINGS, word)
                && !is_one_of(&KEYWORDS, word)
                && !is_one_of(&GROUPINGS[..2], next);
            at = if word == "[" {
                outline.past("]", at)
            } else if is_one_of(&GROUPINGS, word) && next == "(" {
                outline.past(")", at)
            } else if is_metric || word == "{" {
                let selector = outline.selector_at(at);
                let end = selector.tokens.end;
                outline.selectors.push(selector);
                end
            } else {
                at + 1
            };
        }
        outline
    }

    /// The query on one line, without its comments.
    pub fn shown(&self) -> String {
        self.rewritten(|_, word| word.to_owned())
    }

    /// The range in the first brackets, in seconds.
    pub fn window(&self) -> Option<i64> {
        let open = (0..self.tokens.len()).find(|&at| self.word(at) == "[")?;
        seconds_in(self.word(open + 1).split(':').next()?)
    }

    /// `irate` takes only the last two scrapes of its window.
    pub fn averaging_window(&self) -> Option<i64> {
        self.window().filter(|_| !self.calls("irate"))
    }

    pub fn calls(&self, function: &str) -> bool {
        (0..self.tokens.len()).any(|at| self.word(at) == function && self.word(at + 1) == "(")
    }

    pub fn takes_rate(&self) -> bool {
        RATE_FUNCTIONS.iter().any(|function| self.calls(function))
    }

    /// Whether a metric is named as counters are. A name with a colon comes from a recording rule.
    pub fn names_counter(&self) -> bool {
        let names = self.selectors.iter().map(|selector| selector.metric);
        names
            .filter(|name| !name.contains(':'))
            .any(|name| COUNTER_ENDINGS.iter().any(|ending| name.ends_with(ending)))
    }

    /// Whether it gives a count for each window, with no arithmetic that could make that a rate.
    pub fn is_bare_increase(&self) -> bool {
        self.calls("increase")
            && !(0..self.tokens.len()).any(|at| matches!(self.word(at), "/" | "*"))
    }

    /// A Grafana variable outside any string, such as `$__rate_interval`.
    pub fn variable(&self) -> Option<&'a str> {
        (0..self.tokens.len()).map(|at| self.word(at)).find(|word| word.starts_with('$'))
    }

    /// The query as one series of rates. `raw_counter` says that its metrics need `rate()`.
    pub fn as_demand(&self, raw_counter: bool) -> String {
        let bare_increase = self.is_bare_increase();
        let rates = self.rewritten(|at, word| {
            let selector = self.selectors.iter().find(|selector| selector.tokens.contains(&at));
            match selector.filter(|_| raw_counter) {
                Some(selector) if at > selector.tokens.start => String::new(),
                Some(Selector { text, offset: Some(by), .. }) => {
                    format!("rate({text}[2m] offset {by})")
                }
                Some(Selector { text, .. }) => format!("rate({text}[2m])"),
                None if bare_increase && word == "increase" => "rate".to_owned(),
                None => word.to_owned(),
            }
        });
        if self.is_one_sum() { rates } else { format!("sum({rates})") }
    }

    fn is_one_sum(&self) -> bool {
        let mut depth = 0;
        let closed_at = (1..self.tokens.len()).find(|&at| {
            depth += i64::from(self.word(at) == "(") - i64::from(self.word(at) == ")");
            depth == 0
        });
        self.word(0) == "sum" && self.word(1) == "(" && closed_at == Some(self.tokens.len() - 1)
    }

    fn rewritten(&self, mut replace: impl FnMut(usize, &str) -> String) -> String {
        let mut text = String::new();
        for (at, token) in self.tokens.iter().enumerate() {
            let word = replace(at, self.word(at));
            if at > 0 && self.tokens[at - 1].end < token.start && !word.is_empty() {
                text.push(' ');
            }
            text.push_str(&word);
        }
        one_line(&text)
    }

    fn selector_at(&self, first: usize) -> Selector<'a> {
        let metric = Some(self.word(first)).filter(|word| is_name(word)).unwrap_or_default();
        let brace = first + usize::from(!metric.is_empty());
        let end = if self.word(brace) == "{" { self.past("}", brace) } else { brace };
        let offset = (self.word(end) == "offset").then(|| self.word(end + 1));
        Selector {
            text: &self.query[self.tokens[first].start..self.tokens[end - 1].end],
            metric,
            labels: (brace..end).map(|at| self.word(at)).filter(|w| is_label_name(w)).collect(),
            tokens: first..end + if offset.is_some() { 2 } else { 0 },
            offset,
        }
    }

    fn past(&self, closer: &str, from: usize) -> usize {
        let found = (from..self.tokens.len()).find(|&at| self.word(at) == closer);
        found.map_or(self.tokens.len(), |at| at + 1)
    }

    fn word(&self, at: usize) -> &'a str {
        self.tokens.get(at).map_or("", |token| &self.query[token.clone()])
    }
}

fn is_name(word: &str) -> bool {
    word.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_' || c == ':')
}

/// Where each word, string and mark is. Spaces and comments are left out.
fn tokenize(query: &str) -> Vec<Range<usize>> {
    let in_word = |c: char| c.is_ascii_alphanumeric() || "_:.$".contains(c);
    let mut tokens = Vec::new();
    let mut chars = query.char_indices().peekable();
    while let Some((start, first)) = chars.next() {
        if first == '#' {
            chars.find(|&(_, c)| c == '\n');
            continue;
        } else if "\"'`".contains(first) {
            while let Some((_, c)) = chars.next().filter(|&(_, c)| c != first) {
                if c == '\\' && first != '`' {
                    chars.next();
                }
            }
        } else if in_word(first) {
            while chars.next_if(|&(_, c)| in_word(c)).is_some() {}
        } else if first.is_whitespace() {
            continue;
        }
        tokens.push(start..chars.peek().map_or(query.len(), |&(end, _)| end));
    }
    tokens
}

/// Reads a duration such as `90s` or `1h30m`. A bare number is seconds.
fn seconds_in(duration: &str) -> Option<i64> {
    let units = [('s', 1), ('m', MINUTE), ('h', HOUR), ('d', DAY), ('w', WEEK)];
    let mut total = 0_i64;
    for part in duration.split_inclusive(|c: char| c.is_ascii_alphabetic()) {
        let with_unit =
            units.iter().find_map(|&(unit, size)| Some((part.strip_suffix(unit)?, size)));
        let (digits, size) = with_unit.unwrap_or((part, 1));
        total = total.checked_add(digits.parse::<i64>().ok()?.checked_mul(size)?)?;
    }
    (total > 0).then_some(total)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn selectors_are_told_from_functions_labels_and_strings() {
        let outline = Outline::of(
            r#"sum by (pod) (rate(a_total{x="}\" b[9m]", y!='c'}[1m30s] offset 1d)) # d{}
               / on (pod) group_left {__name__="e"} or f:g * 1e3"#,
        );
        let found: Vec<_> = outline.selectors.iter().map(|selector| selector.text).collect();
        assert_eq!(found, [r#"a_total{x="}\" b[9m]", y!='c'}"#, r#"{__name__="e"}"#, "f:g"]);
        assert_eq!(
            (outline.window(), &outline.selectors[0].labels[..]),
            (Some(90), &["x", "y"][..])
        );
    }

    #[test]
    fn advice_is_a_whole_query() {
        for (query, raw_counter, advice) in [
            (r#"a{x="1", y="2"} # all"#, true, r#"sum(rate(a{x="1", y="2"}[2m]))"#),
            ("sum(a offset 1d)", true, "sum(rate(a[2m] offset 1d))"),
            ("sum(a) + sum(b)", true, "sum(sum(rate(a[2m])) + sum(rate(b[2m])))"),
            ("sum(rate(a[5m])) by (pod)", false, "sum(sum(rate(a[5m])) by (pod))"),
            ("sum(increase(a[5m]))", false, "sum(rate(a[5m]))"),
        ] {
            assert_eq!(Outline::of(query).as_demand(raw_counter), advice);
        }
    }

    #[test]
    fn no_piece_of_a_query_causes_a_panic() {
        let query =
            r#"sum by (é) (rate({a="\é"}[99999999999999999w:] offset 5m)) or b{c=`\`} offset"#;
        let cuts: Vec<_> = query.char_indices().map(|(at, _)| at).chain([query.len()]).collect();
        for (index, &from) in cuts.iter().enumerate() {
            for &to in &cuts[index..] {
                let outline = Outline::of(&query[from..to]);
                assert!(outline.as_demand(true).starts_with("sum"));
                assert!(outline.window().is_none_or(|seconds| seconds > 0));
            }
        }
    }
}
