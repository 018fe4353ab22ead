//! Many small requests, which spend their time waiting.

use std::{panic, thread};

const AT_ONCE: usize = 16;

/// What `work` makes of each item, in order. It runs only a little ahead of the caller.
pub(crate) fn side_by_side<T: Sync, R: Send>(
    items: &[T],
    work: impl Fn(&T) -> R + Sync,
) -> impl Iterator<Item = R> {
    items.chunks(AT_ONCE).flat_map(move |group| {
        thread::scope(|scope| {
            let workers = Vec::from_iter(group.iter().map(|item| scope.spawn(|| work(item))));
            let results = workers.into_iter().map(|worker| worker.join());
            Vec::from_iter(results.map(|it| it.unwrap_or_else(|cause| panic::resume_unwind(cause))))
        })
    })
}
