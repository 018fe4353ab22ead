//! Content on its way into the folder.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::PathBuf;
use std::sync::mpsc;
use std::thread;

use loadbay_schema::Result;
use md5::{Digest, Md5};

use crate::folder::{self, OBJECTS};
use crate::{Store, Work};

const BLOCK_BYTES: usize = 256 << 10;
/// How far the writing may run ahead of the hashing.
const BLOCKS_IN_FLIGHT: usize = 8;

/// A file that grows piece by piece. Dropping it removes the file, unless it has become an object.
pub struct Upload {
    pub(crate) work: Work<'static>,
    /// Within the folder.
    pub(crate) name: String,
    path: PathBuf,
    size: u64,
    crc32c: u32,
    md5: Md5,
}

impl Store {
    pub fn start_upload(&self) -> Result<Upload> {
        let work = self.start_detached()?;
        let name = work.new_file(OBJECTS, "");
        let path = self.folder.path(&name);
        folder::create_file(&path)?;
        Ok(Upload { work, name, path, size: 0, crc32c: 0, md5: Md5::new() })
    }
}

impl Upload {
    /// Adds all of `content`. What arrives before `content` fails is kept.
    pub fn append(&mut self, content: &mut dyn Read) -> io::Result<()> {
        let mut file = self.open()?;
        file.seek(SeekFrom::Start(self.size))?;
        let md5 = &mut self.md5;
        thread::scope(|scope| {
            // MD5 is slower than all the rest together.
            let (to_hash, blocks) = mpsc::sync_channel::<Vec<u8>>(BLOCKS_IN_FLIGHT);
            scope.spawn(move || blocks.iter().for_each(|block| md5.update(block)));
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
        })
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

    pub fn md5(&self) -> [u8; 16] {
        self.md5.clone().finalize().into()
    }

    /// The file is not held open, since many uploads may be waiting for their next piece.
    pub(crate) fn open(&self) -> io::Result<File> {
        File::options().write(true).open(&self.path)
    }
}
