use std::fs::{self, File};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};

use tempfile::{Builder, NamedTempFile, TempPath};

use crate::failure::Failure;

const DRAFT: &str = ".foresail-";

/// A file that is written whole or not at all.
pub struct OutputFile {
    /// As the user wrote it.
    name: PathBuf,
    /// With links followed, so that a link stays one.
    target: PathBuf,
}

impl OutputFile {
    /// Fails before the work is done if the result could not be kept, or would replace one of `in_use`.
    pub fn claim(path: &Path, in_use: &[&Path]) -> Result<Self, Failure> {
        let file = Self { name: path.to_owned(), target: resolve(path) };
        let refuse =
            |cause: &str| Failure::bad_input(format!("cannot write {}: {cause}", path.display()));
        if file.target.is_dir() {
            return Err(refuse("it is a folder"));
        }
        if !file.is_stream() {
            if in_use.iter().any(|other| resolve(other) == file.target) {
                return Err(refuse("this command already uses that file"));
            }
            file.draft().map_err(|error| match error.kind() {
                ErrorKind::NotFound => refuse("its folder does not exist"),
                kind => refuse(&kind.to_string()),
            })?;
        }
        Ok(file)
    }

    pub fn write(
        &self,
        contents: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<(), Failure> {
        let fill = |file: &File| {
            let mut writer = BufWriter::new(file);
            contents(&mut writer).and_then(|()| writer.flush())
        };
        let written = if self.is_stream() {
            File::options().write(true).open(&self.name).and_then(|stream| fill(&stream))
        } else {
            self.filled_draft(fill).and_then(|draft| Ok(draft.persist(&self.target)?))
        };
        match written {
            Err(error) if error.kind() != ErrorKind::BrokenPipe => {
                Err(Failure::failed(format!("cannot write {}: {error}", self.name.display())))
            }
            _ => Ok(()),
        }
    }

    /// A pipe or a device, which cannot be replaced.
    fn is_stream(&self) -> bool {
        self.name.starts_with("/dev/stdout")
            || fs::metadata(&self.name).is_ok_and(|metadata| !metadata.is_file())
    }

    fn filled_draft(&self, fill: impl FnOnce(&File) -> io::Result<()>) -> io::Result<TempPath> {
        // A file that has no name until it is whole leaves nothing behind, however the process ends.
        #[cfg(target_os = "linux")]
        {
            use std::os::fd::AsRawFd;

            use rustix::fs::{AtFlags, CWD, OFlags, linkat, open};

            let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
            if let Ok(file) = open(self.folder(), flags, 0o666.into()).map(File::from)
                && let handle = format!("/proc/self/fd/{}", file.as_raw_fd())
                && Path::new(&handle).exists()
            {
                fill(&file)?;
                let name = |to: &Path| Ok(linkat(CWD, &handle, CWD, to, AtFlags::SYMLINK_FOLLOW)?);
                return Ok(Builder::new()
                    .prefix(DRAFT)
                    .make_in(self.folder(), name)?
                    .into_temp_path());
            }
        }
        let draft = self.draft()?;
        fill(draft.as_file())?;
        Ok(draft.into_temp_path())
    }

    fn folder(&self) -> &Path {
        self.target.parent().unwrap_or(Path::new("."))
    }

    fn draft(&self) -> io::Result<NamedTempFile> {
        let mut builder = Builder::new();
        // A temporary file is private by default; a result should follow the umask like any other.
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
        builder.prefix(DRAFT).tempfile_in(self.folder())
    }
}

fn resolve(path: &Path) -> PathBuf {
    fs::canonicalize(path)
        .or_else(|_| std::path::absolute(path))
        .unwrap_or_else(|_| path.to_owned())
}
