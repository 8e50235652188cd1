//! Runs a visitor over a walk's entries on several threads, and keeps the results in path order.

use std::io::{self, ErrorKind};
use std::thread;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use toolbox_core::{Call, Checkpoint, Code, Pace, Result, shortage};

use super::page::{Batch, Gathered, Located, Plan, Usage};
use super::{Entry, Walk};

/// A batch ends at either number, so that no thread holds the walk for long.
const BATCH_ENTRIES: usize = 32;
const BATCH_STEPS: usize = 1024;
const MAX_HELPERS: usize = 7;
/// How long the count for the totals may hold back a page that is ready.
const COUNTING_TIME: Duration = Duration::from_secs(2);

struct Shared<'w, 'a, T> {
    walk: &'w mut Walk<'a>,
    plan: Plan,
    /// In the order that they were claimed, which is path order. `None` while one is at work.
    batches: Vec<Option<Batch<T>>>,
    used: Usage,
    found: usize,
    /// Set once the page is full.
    counting_end: Option<Instant>,
}

impl Walk<'_> {
    /// Fills one page. `new_visitor` is called once on each thread.
    pub fn gather<T: Located + Send, V>(
        &mut self,
        mut plan: Plan,
        call: &Call,
        new_visitor: impl Fn() -> V + Sync,
    ) -> Result<Gathered<T>>
    where
        V: FnMut(&Entry, &mut Batch<T>, &Pace) -> io::Result<()>,
    {
        let is_local = self.root.fs.is_local();
        // A session has listed its whole tree by now.
        let counts_freely = is_local || (plan.counts_entries && self.root.session.is_some());
        plan.fit(counts_freely, !self.from.is_empty());
        let (batches, used) = Default::default();
        let shared = Shared { walk: self, plan, batches, used, found: 0, counting_end: None };
        let shared = Mutex::new(shared);
        let outcome = work_on_all_cores(&shared, call, is_local, new_visitor);
        let Shared { walk, batches, .. } = shared.into_inner();
        let page = Gathered::join(batches, plan, walk.is_done(), &mut walk.left_out);
        // A deadline that passes during the count costs only the totals. A shortage leaves gaps.
        if page.following.is_none() || outcome.as_ref().is_err_and(|error| error.code == Code::Io) {
            outcome?;
            if walk.left_out.first_unreadable.is_some() {
                // The end of the call makes every later question fail, through no fault of the files.
                call.check()?;
            }
        }
        Ok(page)
    }
}

fn work_on_all_cores<T: Send, V>(
    shared: &Mutex<Shared<T>>,
    call: &Call,
    is_local: bool,
    new_visitor: impl Fn() -> V + Sync,
) -> Result<()>
where
    V: FnMut(&Entry, &mut Batch<T>, &Pace) -> io::Result<()>,
{
    let work = |pace: Pace, visit: &mut V| -> Result<()> {
        while work_one_batch(shared, &pace, visit)? {}
        Ok(())
    };
    let (pace, mut visit) = (Pace::new(call, is_local), new_visitor());
    // A walk that ends within one batch is not worth another thread.
    if !work_one_batch(shared, &pace, &mut visit)? {
        return Ok(());
    }
    thread::scope(|scope| {
        let helper = || shortage::watch(|| work(Pace::new(call, is_local), &mut new_visitor()));
        // The user's callbacks answer one question at a time.
        let helper_count = if is_local { pace.idle_cores().min(MAX_HELPERS) } else { 0 };
        // A helper that cannot start only makes the walk slower.
        let helpers: Vec<_> = (0..helper_count)
            .flat_map(|_| thread::Builder::new().spawn_scoped(scope, helper))
            .collect();
        let own = work(pace, &mut visit);
        let of_helpers = helpers
            .into_iter()
            .map(|helper| helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        let errors = own.err().into_iter().chain(of_helpers.filter_map(Result::err));
        errors.min_by_key(|error| error.code != Code::Io).map_or(Ok(()), Err)
    })
}

/// Claims the next entries and visits them. Tells whether there may be more to do.
fn work_one_batch<T>(
    shared: &Mutex<Shared<T>>,
    pace: &Pace,
    visit: &mut impl FnMut(&Entry, &mut Batch<T>, &Pace) -> io::Result<()>,
) -> Result<bool> {
    pace.check()?;
    let Some((position, mut batch, entries)) = shared.lock().claim() else { return Ok(false) };
    let mut outcome = Ok(());
    for entry in &entries {
        if batch.is_full() {
            break;
        }
        let visited = visit(entry, &mut batch, pace);
        batch.close_entry(&entry.path);
        // A file that vanished under the walk is simply no longer there.
        if let Some(error) = visited.err().filter(|error| error.kind() != ErrorKind::NotFound) {
            shortage::note(&error);
            // The error of a wait for memory says more than that the deadline has passed.
            outcome = pace.call.check().map_err(|stop| error.downcast().unwrap_or(stop));
            outcome = outcome.and(shortage::check());
            if outcome.is_err() {
                batch.is_interrupted = true;
                break;
            }
            batch.left_out.add_unreadable(&entry.path);
        }
    }
    let mut shared = shared.lock();
    shared.hand_in(position, batch, pace.call);
    shortage::check().and(outcome).map(|()| !shared.is_finished())
}

impl<T> Shared<'_, '_, T> {
    fn is_finished(&self) -> bool {
        let has_counted = |end| self.found > self.plan.max_count || Instant::now() >= end;
        self.walk.is_done() || self.counting_end.is_some_and(has_counted)
    }

    fn claim(&mut self) -> Option<(usize, Batch<T>, Vec<Entry>)> {
        if self.is_finished() {
            return None;
        }
        let is_past_page = self.counting_end.is_some();
        let (mut batch, mut entries) = (Batch::new(self.plan, is_past_page), Vec::new());
        for _ in 0..BATCH_STEPS {
            if is_past_page && self.plan.counts_entries {
                if let Some(path) = self.walk.next_path() {
                    batch.count();
                    batch.close_entry(path);
                }
            } else {
                entries.extend(self.walk.next_entry());
            }
            if self.walk.is_done() || entries.len() == BATCH_ENTRIES {
                break;
            }
        }
        self.batches.push(None);
        Some((self.batches.len() - 1, batch, entries))
    }

    fn hand_in(&mut self, position: usize, batch: Batch<T>, call: &Call) {
        self.used.add(batch.used);
        self.found += batch.found;
        self.walk.left_out.add(&batch.left_out);
        self.batches[position] = Some(batch);
        if self.counting_end.is_none() && self.plan.is_exceeded_by(self.used) {
            let now = Instant::now();
            let half_of_the_rest = call.deadline().saturating_duration_since(now) / 2;
            self.counting_end = Some(now + COUNTING_TIME.min(half_of_the_rest));
        }
    }
}
