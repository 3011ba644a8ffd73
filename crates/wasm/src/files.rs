//! The files of Node.js.

use std::borrow::Cow;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use meshtwin_optimizer::files::{Contents, FileKind, FileSystem, FolderEntry, WriteContents};

use crate::imports::{self, OpenFile};

const WRITE_BUFFER_BYTES: usize = 1 << 18;

#[derive(Debug)]
pub struct NodeFiles;

/// Every path here came from a JavaScript string or from JSON, so nothing is lost.
fn text(path: &Path) -> Cow<'_, str> {
    path.to_string_lossy()
}

impl FileSystem for NodeFiles {
    fn kind(&self, path: &Path) -> io::Result<FileKind> {
        Ok(match imports::kind(&text(path))?.as_str() {
            "file" => FileKind::File,
            "folder" => FileKind::Folder,
            _ => FileKind::Special,
        })
    }

    fn real_path(&self, path: &Path) -> io::Result<PathBuf> {
        Ok(imports::real_path(&text(path))?.into())
    }

    fn link_target(&self, link: &Path) -> io::Result<PathBuf> {
        Ok(imports::link_target(&text(link))?.into())
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<FolderEntry>> {
        let entry = |name: &String| {
            FolderEntry::new(folder.join(name.trim_end_matches('/')), name.ends_with('/'))
        };
        Ok(imports::list(&text(folder))?.iter().map(entry).collect())
    }

    fn read(&self, path: &Path) -> io::Result<Contents> {
        Ok(imports::read(&text(path))?.to_vec().into())
    }

    fn read_start(&self, path: &Path, length: usize) -> io::Result<Vec<u8>> {
        Ok(imports::read_start(&text(path), length as f64)?.to_vec())
    }

    fn write_temporary(
        &self,
        folder: &Path,
        predecessors: &[PathBuf],
        write: &mut WriteContents,
    ) -> io::Result<PathBuf> {
        let predecessors = predecessors.iter().map(|path| text(path).into_owned()).collect();
        let file = imports::open_temporary(&text(folder), predecessors)?;
        let path = PathBuf::from(file.path());
        write_and_close(&file, write).inspect_err(|_| _ = self.remove(&path))?;
        Ok(path)
    }

    fn write_to_device(&self, path: &Path, write: &mut WriteContents) -> io::Result<()> {
        write_and_close(&imports::open_device(&text(path))?, write)
    }

    fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        Ok(imports::rename(&text(from), &text(to))?)
    }

    fn remove(&self, path: &Path) -> io::Result<()> {
        Ok(imports::remove(&text(path))?)
    }

    fn is_abandoned(&self, temporary: &Path) -> bool {
        imports::is_abandoned(&text(temporary)).unwrap_or(false)
    }

    fn wait(&self, time: Duration) {
        imports::wait(time.as_millis() as f64);
    }
}

fn write_and_close(file: &OpenFile, write: &mut WriteContents) -> io::Result<()> {
    let mut out = BufWriter::with_capacity(WRITE_BUFFER_BYTES, Writer(file));
    let written = write(&mut out).and_then(|()| out.flush());
    drop(out);
    written.and(file.close().map_err(io::Error::from))
}

struct Writer<'a>(&'a OpenFile);

impl Write for Writer<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write_all(bytes)?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
