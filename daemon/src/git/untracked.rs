//! Untracked files as patches. Git can't show them without writing to the index.

use std::{
    fs::File,
    io::{self, BufRead, BufReader},
    path::Path,
};

use hookctl_capture::paths::{self, Content};
use hookctl_wire::platform;

use super::quote;
use crate::page::{Pager, Pieces};

/// An untracked file or symbolic link, shown as git would show it once added.
pub enum Untracked {
    Link(Vec<u8>),
    File { file: File, executable: bool, is_binary: bool },
}

impl Untracked {
    pub fn open(root: &Path, path: &[u8]) -> Option<Self> {
        let name = platform::os_string(path);
        let full = root.join(&name);
        let metadata = full.symlink_metadata().ok()?;
        if metadata.is_symlink()
            && let Content::Bytes(target) = paths::read(root, &name, 0)
        {
            return Some(Self::Link(target));
        }
        let file = metadata.is_file().then(|| File::open(full).ok())??;
        let is_binary = paths::is_binary(BufReader::new(&file).fill_buf().ok()?);
        Some(Self::File { file, executable: platform::is_executable(&metadata), is_binary })
    }

    fn pieces(&self) -> io::Result<Pieces<Box<dyn BufRead + '_>>> {
        Ok(Pieces::new(match self {
            Self::Link(target) => Box::new(target.as_slice()),
            Self::File { file, .. } => {
                io::Seek::rewind(&mut &*file)?;
                Box::new(BufReader::new(file))
            }
        }))
    }

    /// `None` for a binary file.
    pub fn count_lines(&self) -> io::Result<Option<u64>> {
        if matches!(self, Self::File { is_binary: true, .. }) {
            return Ok(None);
        }
        self.pieces()?.try_fold(0, |lines, piece| Ok(lines + u64::from(piece?.starts_line))).map(Some)
    }

    pub fn write(&self, header: &str, path: &str, pager: &mut Pager) -> io::Result<()> {
        let mode = match self {
            Self::Link(_) => 120000,
            Self::File { executable: true, .. } => 100755,
            Self::File { .. } => 100644,
        };
        pager.write(header);
        pager.line(format!("new file mode {mode}"));
        let name = quote::path(&format!("b/{path}")).into_owned();
        let Some(lines) = self.count_lines()? else {
            pager.line(format!("Binary files /dev/null and {name} differ"));
            return Ok(());
        };
        if lines == 0 {
            return Ok(());
        }
        let count = if lines == 1 { String::new() } else { format!(",{lines}") };
        pager.line(format!("--- /dev/null\n+++ {name}\n@@ -0,0 +1{count} @@"));
        pager.mark(path, (1, u32::MAX));
        let mut ended = true;
        for piece in self.pieces()? {
            let piece = piece?;
            ended = piece.text.ends_with('\n');
            pager.write(&format!("{}{}", if piece.starts_line { "+" } else { "" }, piece.text));
            if pager.is_full() {
                return Ok(());
            }
        }
        if !ended {
            pager.line("\n\\ No newline at end of file");
        }
        Ok(())
    }
}
