//! `foresail scan`

mod args;
mod files;
mod history;
mod inventory;
mod merge;
mod server;
mod survey;
mod terminal;

pub use self::args::ScanArgs;
use self::files::Files;
use crate::failure::Failure;
use crate::output;

pub fn run(args: &ScanArgs) -> Result<(), Failure> {
    let (terms, files) = (args.terms()?, Files::claim(args)?);
    let scan =
        if args.merge.is_empty() { survey::scan(args, terms)? } else { merge::read(&args.merge)? };
    if !args.quiet {
        scan.warnings.iter().for_each(output::warn);
    }
    // The result is printed first, so that a file that cannot be written does not lose it.
    if args.json {
        output::print_json(&scan)?;
    } else {
        output::print(&terminal::tables(&scan, args.manifests.is_some()))?;
    }
    files.write(&scan)?;
    if let Some(shards) = scan.missing_shards().filter(|_| !args.merge.is_empty()) {
        return Err(Failure::failed(format!("the result lacks the shards {shards}")));
    }
    // A shard's few workloads may all be at fault themselves, and running it again would not help.
    match scan.tally().into_keys().eq([foresail_scan::Advice::Failed]) && args.shard.is_none() {
        true => Err(Failure::failed("no workload could be scanned")),
        false => Ok(()),
    }
}
