use std::sync::mpsc;
use std::thread::Scope;

/// Yields the result of `work` for each item, in order. Each of `threads` stays at most two items
/// ahead of the caller, and stops when the iterator is dropped.
///
/// They are not the pool's threads, so `work` may wait for a worker without stalling the pool.
pub fn ahead<'scope, T: Sync, R: Send + 'scope>(
    scope: &'scope Scope<'scope, '_>,
    threads: usize,
    items: &'scope [T],
    work: impl Fn(&T) -> R + Copy + Send + 'scope,
) -> impl Iterator<Item = R> {
    let start = |first: usize| {
        let (sender, results) = mpsc::sync_channel(1);
        scope.spawn(move || {
            for item in items[first..].iter().step_by(threads) {
                if sender.send(work(item)).is_err() {
                    break;
                }
            }
        });
        results
    };
    let receivers: Vec<_> = (0..threads.min(items.len())).map(start).collect();
    (0..items.len()).map_while(move |position| receivers[position % threads].recv().ok())
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering};

    use super::*;

    #[test]
    fn results_come_in_order_and_work_stops_soon_after_the_caller_does() {
        let items = Vec::from_iter(0..1000);
        let done = AtomicUsize::new(0);
        let square = |item: &usize| {
            done.fetch_add(1, Ordering::Relaxed);
            item * item
        };
        let first: Vec<_> =
            std::thread::scope(|scope| ahead(scope, 3, &items, square).take(5).collect());
        assert_eq!(first, [0, 1, 4, 9, 16]);
        assert!(done.into_inner() <= 5 + 2 * 3);
    }
}
