//! The memory that queries share, and the folder that they spill to.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fmt, io};

use datafusion::common::resources_err;
use datafusion::error::DataFusionError;
use datafusion::execution::disk_manager::{DiskManagerBuilder, DiskManagerMode};
use datafusion::execution::memory_pool::{
    FairSpillPool, MemoryConsumer, MemoryLimit, MemoryPool, MemoryReservation, UnboundedMemoryPool,
};
use datafusion::execution::runtime_env::{RuntimeEnv, RuntimeEnvBuilder};
use loadbay_schema::{Error, Result};
use sysinfo::{MemoryRefreshKind, System};

use crate::error::from_datafusion;

pub(crate) struct Memory {
    pub(crate) environment: Arc<RuntimeEnv>,
    pub(crate) limit: u64,
    /// Keeps other engines from sweeping what this one spills.
    _lock: File,
}

impl Memory {
    pub(crate) fn new(limit: Option<u64>, folder: &Path) -> Result<Self> {
        let (place, lock) = claim(folder)
            .map_err(|cause| Error::io(format_args!("use {}", folder.display()), &cause))?;
        let limit = limit.map_or_else(|| machine_bytes().map(|bytes| bytes / 2), Ok)?;
        let disk = DiskManagerBuilder::default()
            .with_mode(DiskManagerMode::Directories(vec![place]))
            .with_max_spill_merge_fan_in(8)
            .with_max_temp_directory_size(u64::MAX);
        let environment = RuntimeEnvBuilder::new()
            .with_memory_pool(Arc::new(Pool::new(limit.try_into().unwrap_or(usize::MAX))))
            .with_disk_manager_builder(disk)
            .build_arc();
        Ok(Self { environment: environment.map_err(from_datafusion)?, limit, _lock: lock })
    }
}

/// Operators that can spill share half of the limit. If they could take it all, as they like to,
/// those that cannot would fail for want of a single batch.
#[derive(Debug)]
struct Pool {
    limit: usize,
    spilling: FairSpillPool,
    others: UnboundedMemoryPool,
}

impl Pool {
    fn new(limit: usize) -> Self {
        Self { limit, spilling: FairSpillPool::new(limit / 2), others: Default::default() }
    }

    fn part(&self, consumer: &MemoryConsumer) -> &dyn MemoryPool {
        if consumer.can_spill() { &self.spilling } else { &self.others }
    }
}

impl MemoryPool for Pool {
    fn name(&self) -> &str {
        "queries"
    }

    fn register(&self, consumer: &MemoryConsumer) {
        self.part(consumer).register(consumer);
    }

    fn unregister(&self, consumer: &MemoryConsumer) {
        self.part(consumer).unregister(consumer);
    }

    fn grow(&self, reservation: &MemoryReservation, bytes: usize) {
        self.part(reservation.consumer()).grow(reservation, bytes);
    }

    fn shrink(&self, reservation: &MemoryReservation, bytes: usize) {
        self.part(reservation.consumer()).shrink(reservation, bytes);
    }

    fn try_grow(
        &self,
        reservation: &MemoryReservation,
        bytes: usize,
    ) -> Result<(), DataFusionError> {
        if self.reserved().saturating_add(bytes) > self.limit {
            return resources_err!("{} needs {bytes} more bytes", reservation.consumer().name());
        }
        self.part(reservation.consumer()).try_grow(reservation, bytes)
    }

    fn reserved(&self) -> usize {
        self.spilling.reserved() + self.others.reserved()
    }

    fn memory_limit(&self) -> MemoryLimit {
        MemoryLimit::Finite(self.limit)
    }
}

impl fmt::Display for Pool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// Takes a numbered folder within `folder`, and empties those that no live engine has taken.
fn claim(folder: &Path) -> io::Result<(PathBuf, File)> {
    let mut own = None;
    for number in 0_u64.. {
        let place = folder.join(number.to_string());
        if own.is_some() && !place.exists() {
            break;
        }
        fs::create_dir_all(&place)?;
        let lock = File::create(place.join("lock"))?;
        match lock.try_lock() {
            Ok(()) => {}
            Err(TryLockError::WouldBlock) => continue,
            Err(TryLockError::Error(cause)) => return Err(cause),
        }
        for entry in fs::read_dir(&place)?.flatten().filter(|it| it.path().is_dir()) {
            // Its owner may be removing it too, on its way out.
            let _ = fs::remove_dir_all(entry.path());
        }
        own.get_or_insert((place, lock));
    }
    Ok(own.expect("the loop ends only once it has one"))
}

/// The memory of the machine, or of the container if that has less.
fn machine_bytes() -> Result<u64> {
    let mut system = System::new().map_err(Error::internal)?;
    system.refresh_memory_specifics(MemoryRefreshKind::nothing().with_ram());
    Ok(system.cgroup_limits().map_or(system.total_memory(), |limits| limits.total_memory))
}
