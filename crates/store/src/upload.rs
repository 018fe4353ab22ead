//! Content on its way into the folder.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::PathBuf;
use std::sync::mpsc::{self, SyncSender};
use std::thread::{self, JoinHandle};

use loadbay_schema::Result;
use md5::{Digest, Md5};

use crate::folder::{self, OBJECTS};
use crate::{Store, Work};

const BLOCK_BYTES: usize = 256 << 10;
/// How far the writing may run ahead of the hashing.
const BLOCKS_IN_FLIGHT: usize = 16;

/// A file that grows piece by piece. Dropping it removes the file, unless it has become an object.
pub struct Upload {
    pub(crate) work: Work<'static>,
    /// Within the folder.
    pub(crate) name: String,
    path: PathBuf,
    size: u64,
    crc32c: u32,
    md5: Md5,
    /// Absent between pieces, since many uploads may be waiting for their next.
    writing: Option<Writing>,
}

struct Writing {
    file: File,
    to_hash: SyncSender<Vec<u8>>,
    /// MD5 is slower than all the rest together.
    hasher: JoinHandle<Md5>,
}

impl Store {
    pub fn start_upload(&self) -> Result<Upload> {
        let work = self.start_detached()?;
        let name = work.new_file(OBJECTS, "");
        let path = self.folder.path(&name);
        folder::create_file(&path)?;
        Ok(Upload { work, name, path, size: 0, crc32c: 0, md5: Md5::new(), writing: None })
    }
}

impl Upload {
    /// Adds all of `content`. What arrives before `content` fails is kept.
    pub fn append(&mut self, content: &mut dyn Read) -> io::Result<()> {
        let appended = self.append_part(content);
        self.pause();
        appended
    }

    /// Like [`Self::append`] where more follows at once. It holds a file and a thread until
    /// [`Self::pause`].
    pub fn append_part(&mut self, content: &mut dyn Read) -> io::Result<()> {
        let Writing { file, to_hash, .. } = match self.writing {
            Some(ref mut writing) => writing,
            None => self.writing.insert(self.resume()?),
        };
        loop {
            let mut block = Vec::with_capacity(BLOCK_BYTES);
            let read = content.take(BLOCK_BYTES as u64).read_to_end(&mut block);
            file.write_all(&block).inspect_err(|_| drop(file.set_len(self.size)))?;
            self.size += block.len() as u64;
            self.crc32c = crc32c::crc32c_append(self.crc32c, &block);
            to_hash.send(block).map_err(io::Error::other)?;
            if read? < BLOCK_BYTES {
                return Ok(());
            }
        }
    }

    fn resume(&self) -> io::Result<Writing> {
        let mut file = self.open()?;
        file.seek(SeekFrom::Start(self.size))?;
        let (to_hash, blocks) = mpsc::sync_channel::<Vec<u8>>(BLOCKS_IN_FLIGHT);
        let md5 = self.md5.clone();
        let hasher =
            thread::Builder::new().spawn(move || blocks.iter().fold(md5, Md5::chain_update))?;
        Ok(Writing { file, to_hash, hasher })
    }

    pub fn pause(&mut self) {
        if let Some(Writing { to_hash, hasher, .. }) = self.writing.take() {
            drop(to_hash);
            self.md5 = hasher.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        }
    }

    pub fn path(&self) -> PathBuf {
        self.path.clone()
    }

    pub fn size(&self) -> u64 {
        self.size
    }

    pub fn crc32c(&self) -> u32 {
        self.crc32c
    }

    pub fn md5(&mut self) -> [u8; 16] {
        self.pause();
        self.md5.clone().finalize().into()
    }

    pub(crate) fn open(&self) -> io::Result<File> {
        File::options().write(true).open(&self.path)
    }
}
