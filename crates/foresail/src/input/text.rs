//! Small files that are read whole: manifests, scenarios and models.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use foresail_source::file::Location;

/// The file's text, or the cause of its refusal. `largest` is in bytes, a whole number of MiB.
pub fn read_text(path: &Path, largest: u64) -> Result<String, String> {
    let bytes = read_bytes(path, largest)?;
    // PowerShell saves kubectl's output as UTF-16, which its byte order mark gives away.
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}

/// `-` is standard input.
pub fn read_bytes(path: &Path, largest: u64) -> Result<Vec<u8>, String> {
    let mut bytes = Vec::new();
    let read = match Location::named(path) {
        Location::StandardInput => io::stdin().take(largest + 1).read_to_end(&mut bytes),
        Location::Path(path) => {
            File::open(path).and_then(|file| file.take(largest + 1).read_to_end(&mut bytes))
        }
    };
    if read.map_err(|error| error.to_string())? as u64 > largest {
        return Err(format!("it is larger than the limit of {} MiB", largest >> 20));
    }
    Ok(bytes)
}
