use fearless_simd::Level;

use crate::{Batch, Block, Evidence, Layout, scalar, vector};

/// The vector reader's index takes up to four times a block's size, so a block that has grown
/// around an enormous record is left to the scalar reader.
const MAX_VECTOR_BLOCK_BYTES: usize = 8 << 20;

#[derive(Debug, Clone, Copy)]
pub enum Strategy {
    Scalar,
    Vector(Level),
}

impl Default for Strategy {
    /// The widest instructions that this processor has.
    fn default() -> Self {
        Self::Vector(Level::new())
    }
}

/// Reads blocks that fill the same columns, reusing its buffers.
#[derive(Default)]
pub struct Reader {
    strategy: Strategy,
    scratch: vector::Scratch,
    pub(crate) batch: Batch,
    pub(crate) evidence: Vec<Option<Evidence>>,
}

impl Reader {
    pub fn new(strategy: Strategy) -> Self {
        Self { strategy, ..Self::default() }
    }

    pub fn read(&mut self, layout: &Layout, block: &mut Block) -> &Batch {
        block.heap.truncate(block.len);
        if self.evidence.is_empty() {
            self.evidence = layout.targets.iter().map(|target| target.plan.evidence).collect();
        }
        let Self { scratch, batch, evidence, .. } = self;
        (batch.rows, batch.empty_rows) = (0, 0);
        batch.bad_records.clear();
        batch.changes.clear();
        batch.short_rows.clear();
        match self.strategy {
            Strategy::Vector(level) if block.len <= MAX_VECTOR_BLOCK_BYTES => {
                vector::read(level, layout, block, scratch, evidence, batch);
            }
            _ => scalar::read(layout, block, evidence, batch),
        }
        batch
    }

    /// For each column that is being verified, what its plan and all blocks read so far show.
    /// Empty before the first block.
    pub fn evidence(&self) -> &[Option<Evidence>] {
        &self.evidence
    }
}
