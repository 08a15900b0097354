//! File operations for data that is private, or that must survive a power failure.

use std::fs::{self, DirBuilder, File, OpenOptions};
use std::io;
use std::path::Path;

/// Options with which a new file gets mode 0600. An existing file keeps its mode.
pub(crate) fn private_file_options() -> OpenOptions {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.create(true);
    options
}

/// [`File::create`], with mode 0600 for a new file.
pub(crate) fn create_private_file(path: &Path) -> io::Result<File> {
    private_file_options().write(true).truncate(true).open(path)
}

/// Creates the directory with mode 0700, unless it exists. Missing parents get the default mode.
pub(crate) fn create_private_directory(path: &Path) -> io::Result<()> {
    if path.is_dir() {
        return Ok(());
    }
    fs::create_dir_all(get_parent(path))?;
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path)?;
    sync_parent_directory(path)
}

/// On macOS, the standard library uses `F_FULLFSYNC` for this.
pub(crate) fn sync_file(path: &Path) -> io::Result<()> {
    File::options().write(true).open(path)?.sync_all()
}

/// Makes the creation or renaming of `path` durable. Windows cannot open a directory, and journals its entries.
pub(crate) fn sync_parent_directory(path: &Path) -> io::Result<()> {
    if cfg!(unix) { File::open(get_parent(path))?.sync_all() } else { Ok(()) }
}

/// Uses a handle of its own, since Windows refuses `set_len` on one that was opened to append.
pub(crate) fn truncate_file(path: &Path, length: u64) -> io::Result<()> {
    File::options().write(true).open(path)?.set_len(length)
}

fn get_parent(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}
