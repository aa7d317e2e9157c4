//! Credentials that a command prints.

use std::process::Stdio;
use std::time::{Duration, Instant};

use tokio::io::AsyncReadExt;
use tokio::process::Command;
use tokio::sync::Mutex;

use super::{Error, Secret};

/// The clouds' tokens last from 15 minutes to an hour.
const KEPT_FOR: Duration = Duration::from_secs(5 * 60);
const MOST_OUTPUT: u64 = 64 << 10;

/// The last output, so that a slow command does not run for every request.
#[derive(Default)]
pub(super) struct CommandCache(Mutex<Option<(Instant, Secret)>>);

impl CommandCache {
    pub async fn output(&self, command: &Secret, timeout: Duration) -> Result<Secret, Error> {
        let mut cached = self.0.lock().await;
        if let Some((_, output)) = cached.as_ref().filter(|(at, _)| at.elapsed() < KEPT_FOR) {
            return Ok(output.clone());
        }
        let output = tokio::time::timeout(timeout, run(command.expose()))
            .await
            .unwrap_or_else(|_| Err(format!("did not finish within {timeout:?}")))
            .map_err(|cause| Error::Credentials(format!("the credential command {cause}")))?;
        *cached = Some((Instant::now(), output.clone()));
        Ok(output)
    }

    /// Returns whether there was anything to forget.
    pub async fn forget(&self) -> bool {
        self.0.lock().await.take().is_some()
    }
}

/// The command keeps our stderr, so that its own "please log in" reaches the user.
async fn run(command: &str) -> Result<Secret, String> {
    let (shell, flag) = if cfg!(windows) { ("cmd", "/C") } else { ("sh", "-c") };
    let mut child = Command::new(shell)
        .args([flag, command])
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .kill_on_drop(true)
        .spawn()
        .map_err(|cause| format!("could not start: {cause}"))?;
    let mut output = Vec::new();
    if let Some(stdout) = child.stdout.take() {
        let read = stdout.take(MOST_OUTPUT + 1).read_to_end(&mut output).await;
        read.map_err(|cause| format!("could not be read: {cause}"))?;
    }
    if output.len() as u64 > MOST_OUTPUT {
        return Err(format!("printed more than {} KiB", MOST_OUTPUT >> 10));
    }
    let status = child.wait().await.map_err(|cause| format!("was lost: {cause}"))?;
    if !status.success() {
        return Err(format!("failed ({status})"));
    }
    Ok(String::from_utf8_lossy(&output).trim().into())
}
