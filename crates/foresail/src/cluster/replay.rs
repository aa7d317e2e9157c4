//! `foresail replay`

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::PathBuf;

use clap::Args;
use foresail_operator::control::Replay;
use serde_json::json;

use crate::failure::Failure;
use crate::output::{self, printable};

/// The longest line holds two weeks of history, in about 0.5 MiB.
const LONGEST_LINE: u64 = 8 << 20;
const SHOWN_DIFFERENCES: usize = 10;

#[derive(Args, Debug)]
pub struct ReplayArgs {
    /// A file that `foresail operator --record` wrote
    recording: PathBuf,

    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: &ReplayArgs) -> Result<(), Failure> {
    let bad = |cause: String| Failure::BadInput(format!("{}: {cause}", args.recording.display()));
    let mut file =
        BufReader::new(File::open(&args.recording).map_err(|cause| bad(cause.to_string()))?);
    let (mut replay, mut line) = (Replay::default(), String::new());
    for number in 1.. {
        let at_line = |cause: String| bad(format!("line {number}: {cause}"));
        line.clear();
        match (&mut file).take(LONGEST_LINE).read_line(&mut line) {
            Ok(0) => break,
            Ok(_) => {}
            Err(cause) => return Err(at_line(cause.to_string())),
        }
        let text = line.trim_start_matches('\u{feff}').trim();
        if !text.is_empty() {
            let entry = serde_json::from_str(text).map_err(|cause| at_line(cause.to_string()))?;
            replay.feed(entry).map_err(at_line)?;
        }
    }
    let Replay { decisions, differences, .. } = replay;
    if decisions == 0 {
        return Err(bad("it holds no decisions".to_owned()));
    }
    if args.json {
        output::print_json(&json!({"decisions": decisions, "differences": differences}))?;
    } else {
        let mut text =
            format!("{} of {decisions} decisions are the same.\n", decisions - differences.len());
        for difference in differences.iter().take(SHOWN_DIFFERENCES) {
            let (recorded, replayed) = (printable(&difference.recorded), &difference.replayed);
            text += &format!("{}\n  recorded {recorded}\n  replayed {replayed}\n", difference.time);
        }
        output::print(&text)?;
    }
    if differences.is_empty() {
        Ok(())
    } else {
        Err(Failure::failed("the replay differs from the recording"))
    }
}
