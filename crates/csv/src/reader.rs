use fearless_simd::Level;

use crate::{Batch, Block, Layout, scalar, vector};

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

/// Reads blocks of one schema, reusing its buffers.
#[derive(Default)]
pub struct Reader {
    strategy: Strategy,
    scratch: vector::Scratch,
    batch: Batch,
}

impl Reader {
    pub fn new(strategy: Strategy) -> Self {
        Self { strategy, ..Self::default() }
    }

    pub fn read(&mut self, layout: &Layout, block: &mut Block) -> &Batch {
        block.heap.truncate(block.len);
        self.batch.rows = 0;
        self.batch.bad_records.clear();
        match self.strategy {
            Strategy::Vector(level) if block.len <= MAX_VECTOR_BLOCK_BYTES => {
                vector::read(level, layout, block, &mut self.scratch, &mut self.batch);
            }
            _ => scalar::read(layout, block, &mut self.batch),
        }
        &self.batch
    }
}
