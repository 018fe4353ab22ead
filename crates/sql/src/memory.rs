//! The memory that queries share, and the folder that they spill to.

use std::fs::{self, File};
use std::io;
use std::path::Path;
use std::sync::Arc;

use datafusion::execution::disk_manager::{DiskManagerBuilder, DiskManagerMode};
use datafusion::execution::memory_pool::FairSpillPool;
use datafusion::execution::runtime_env::{RuntimeEnv, RuntimeEnvBuilder};
use loadbay_schema::{Error, Result};
use sysinfo::{MemoryRefreshKind, System};

use crate::error::from_datafusion;

pub(crate) struct Memory {
    pub(crate) environment: Arc<RuntimeEnv>,
    pub(crate) limit: u64,
    /// Shared by every engine that spills to the folder.
    _lock: File,
}

impl Memory {
    pub(crate) fn new(limit: Option<u64>, folder: &Path) -> Result<Self> {
        let lock = claim(folder)
            .map_err(|cause| Error::io(format_args!("use {}", folder.display()), &cause))?;
        let limit = limit.map_or_else(|| machine_bytes().map(|bytes| bytes / 2), Ok)?;
        let disk = DiskManagerBuilder::default()
            .with_mode(DiskManagerMode::Directories(vec![folder.to_owned()]))
            .with_max_temp_directory_size(u64::MAX);
        let environment = RuntimeEnvBuilder::new()
            .with_memory_pool(Arc::new(FairSpillPool::new(limit.try_into().unwrap_or(usize::MAX))))
            .with_disk_manager_builder(disk)
            .build_arc();
        Ok(Self { environment: environment.map_err(from_datafusion)?, limit, _lock: lock })
    }
}

/// Locks `folder`, and empties it of what a killed process left if no live one is using it.
fn claim(folder: &Path) -> io::Result<File> {
    fs::create_dir_all(folder)?;
    let lock = File::create(folder.join("lock"))?;
    if lock.try_lock().is_ok() {
        for entry in fs::read_dir(folder)?.flatten().filter(|it| it.path().is_dir()) {
            // Its owner may be removing it too, on its way out.
            let _ = fs::remove_dir_all(entry.path());
        }
        lock.unlock()?;
    }
    lock.lock_shared().map(|()| lock)
}

/// The memory of the machine, or of the container if that has less.
fn machine_bytes() -> Result<u64> {
    let mut system = System::new().map_err(Error::internal)?;
    system.refresh_memory_specifics(MemoryRefreshKind::nothing().with_ram());
    Ok(system.cgroup_limits().map_or(system.total_memory(), |limits| limits.total_memory))
}
