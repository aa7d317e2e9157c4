//! libFuzzer's entry point, for the parser that `PARSER` names. `dev/fuzz/run` builds and runs it.

#![no_main]

use std::sync::LazyLock;

use foresail_fuzz::{PARSERS, Parser};

static PARSER: LazyLock<Parser> = LazyLock::new(|| {
    let wanted = std::env::var("PARSER").unwrap_or_default();
    PARSERS.iter().find(|(name, _)| *name == wanted).expect("PARSER must name a parser").1
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    PARSER(bytes);
});
