//! The stacks on which statements are planned and run.
//!
//! The binder, DataFusion and even `Drop` recurse over a statement's trees, which functions and
//! views can make 8,500 levels deep. A stack for that costs only the pages that are touched, but a
//! cap on memory counts all of it. So a statement gets one only once it has outgrown a small one.

use loadbay_functions::Ty;

/// What each part of a statement could add to the depth of its plan, in bytes of stack: about twice
/// the most that a debug build takes.
pub(crate) const COLUMN_BYTES: usize = 16 << 10;
pub(crate) const VALUE_BYTES: usize = 32 << 10;
pub(crate) const OPERATOR_BYTES: usize = 64 << 10;
pub(crate) const RELATION_BYTES: usize = 128 << 10;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Stack {
    Small,
    Large,
}

impl Stack {
    fn bytes(self) -> usize {
        match self {
            Self::Small => 16 << 20,
            Self::Large => 320 << 20,
        }
    }

    /// Running a deep plan takes less than half of what planning it does.
    pub(crate) fn worker_bytes(self) -> usize {
        self.bytes().min(192 << 20)
    }

    /// Whether it has room for parts that add up to `bytes`. For a large one, the parser's and the
    /// binder's limits see to that.
    pub(crate) fn holds(self, bytes: usize) -> bool {
        self == Self::Large || bytes <= self.bytes() / 4 * 3
    }

    pub(crate) fn run<T>(self, work: impl FnOnce() -> T) -> T {
        stacker::maybe_grow(self.bytes() / 8 * 7, self.bytes(), work)
    }
}

/// Runs `work`, which recurses over a syntax tree, on a stack that has room for that.
/// Calls of the engine inside it share that stack if they can.
pub fn with_stack<T>(work: impl FnOnce() -> T) -> T {
    Stack::Small.run(work)
}

/// Comparisons and casts recurse over the members of a type.
pub(crate) fn bytes_for_members(ty: &Ty) -> usize {
    let members = ty.element().unwrap_or(ty).members().unwrap_or_default();
    members.iter().map(|member| OPERATOR_BYTES / 2 + bytes_for_members(&member.ty)).sum()
}
