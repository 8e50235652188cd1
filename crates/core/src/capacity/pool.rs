//! A fixed amount of something, lent fairly. Waiting for it takes no thread.
//!
//! The waiting owner that holds least goes next, and equals take turns. An owner that holds some
//! already gets more only if as much as it holds stays free, so it leaves half to the others.

use std::collections::{BTreeMap, HashMap};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::task::Poll;
use std::time::Duration;

use hashlink::LinkedHashMap;
use parking_lot::{Mutex, MutexGuard};
use tokio::sync::oneshot;
use tokio::task::block_in_place;

use crate::{Call, Code, Result, ToolError, state};

const RETRY_AFTER: Duration = Duration::from_secs(1);

/// Whose work it is: a root's, a session's, or else a conversation's.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Owner(u64);

impl Owner {
    pub fn of(identity: impl Hash) -> Self {
        Self(BuildHasherDefault::<DefaultHasher>::new().hash_one(identity))
    }
}

pub struct Pool {
    /// What a call lacks when it gives up, for the error.
    lack: &'static str,
    size: usize,
    most_per_owner: usize,
    ledger: Mutex<Ledger>,
}

#[derive(Default)]
struct Ledger {
    lent: usize,
    held: HashMap<Owner, usize>,
    /// The owners in the order of their turns, each with its requests by ticket.
    waiting: LinkedHashMap<Owner, BTreeMap<u64, (usize, oneshot::Sender<Loan>)>>,
    tickets: u64,
}

/// A part of a pool, until it is dropped.
#[must_use]
pub struct Loan {
    pool: &'static Pool,
    owner: Owner,
    amount: usize,
}

/// A place in the queue, until it is dropped.
pub(crate) struct Ticket {
    pool: &'static Pool,
    owner: Owner,
    number: u64,
    loan: oneshot::Receiver<Loan>,
}

impl Pool {
    pub(super) fn new(lack: &'static str, size: usize) -> Self {
        Self { lack, size, most_per_owner: size, ledger: Mutex::default() }
    }

    pub(super) fn with_most_per_owner(self, most_per_owner: usize) -> Self {
        Self { most_per_owner, ..self }
    }

    /// Waits for `amount` until the call's deadline. More than the pool has means all of it.
    pub async fn take(&'static self, amount: usize, call: &Call) -> Result<Loan> {
        match self.request(call.owner(), amount) {
            Ok(loan) => Ok(loan),
            Err(ticket) => ticket.wait(call).await,
        }
    }

    /// As [`Self::take`], on a thread that may block.
    pub fn take_blocking(&'static self, amount: usize, call: &Call) -> Result<Loan> {
        self.request(call.owner(), amount)
            .or_else(|ticket| block_in_place(|| state::runtime().block_on(ticket.wait(call))))
    }

    pub(super) fn has_queue(&self) -> bool {
        !self.ledger.lock().waiting.is_empty()
    }

    /// Lends at once, or else gives a place in the queue.
    pub(crate) fn request(
        &'static self,
        owner: Owner,
        amount: usize,
    ) -> std::result::Result<Loan, Ticket> {
        let amount = amount.clamp(1, self.size);
        let mut ledger = self.ledger.lock();
        if ledger.waiting.is_empty() && self.admits(&ledger, owner, amount) {
            return Ok(self.lend(&mut ledger, owner, amount));
        }
        let (sender, loan) = oneshot::channel();
        ledger.tickets += 1;
        let mut ticket = Ticket { pool: self, owner, number: ledger.tickets, loan };
        if !ledger.waiting.contains_key(&owner) {
            ledger.waiting.insert(owner, BTreeMap::new());
        }
        ledger.waiting[&owner].insert(ticket.number, (amount, sender));
        self.serve(ledger);
        ticket.loan.try_recv().map_err(|_| ticket)
    }

    fn admits(&self, ledger: &Ledger, owner: Owner, amount: usize) -> bool {
        ledger.held_by(owner) + amount <= self.most_per_owner.min(self.size - ledger.lent)
    }

    fn lend(&'static self, ledger: &mut Ledger, owner: Owner, amount: usize) -> Loan {
        ledger.lent += amount;
        *ledger.held.entry(owner).or_default() += amount;
        Loan { pool: self, owner, amount }
    }

    /// Nobody overtakes a request that does not fit yet, or a large one would wait for ever.
    fn serve(&'static self, mut ledger: MutexGuard<Ledger>) {
        let mut granted = Vec::new();
        while let Some((owner, number, amount)) = ledger.next()
            && self.admits(&ledger, owner, amount)
            && let Some(sender) = ledger.withdraw(owner, number)
        {
            ledger.waiting.to_back(&owner);
            granted.push((sender, self.lend(&mut ledger, owner, amount)));
        }
        // A loan that nobody waits for any more comes straight back, which takes the lock.
        drop(ledger);
        for (sender, loan) in granted {
            let _ = sender.send(loan);
        }
    }

    fn gave_up(&self, stop: ToolError) -> ToolError {
        if stop.code != Code::Timeout {
            return stop;
        }
        let lack = self.lack;
        Code::Timeout
            .error(format!("The server is busy: the call waited in vain for {lack}. Try again."))
            .retry_after(RETRY_AFTER)
    }
}

impl Ledger {
    fn held_by(&self, owner: Owner) -> usize {
        self.held.get(&owner).copied().unwrap_or(0)
    }

    /// The owner, ticket and amount of the request whose turn it is.
    fn next(&self) -> Option<(Owner, u64, usize)> {
        let owners = || self.waiting.iter();
        // Few owners hold anything, so this search is short however many wait.
        let (owner, requests) = owners()
            .find(|(owner, _)| !self.held.contains_key(owner))
            .or_else(|| owners().min_by_key(|(owner, _)| self.held_by(**owner)))?;
        requests.first_key_value().map(|(number, (amount, _))| (*owner, *number, *amount))
    }

    fn withdraw(&mut self, owner: Owner, number: u64) -> Option<oneshot::Sender<Loan>> {
        let requests = self.waiting.get_mut(&owner)?;
        let (_, sender) = requests.remove(&number)?;
        if requests.is_empty() {
            self.waiting.remove(&owner);
        }
        Some(sender)
    }
}

impl Ticket {
    pub async fn wait(mut self, call: &Call) -> Result<Loan> {
        // The call's other timers may fire first, and their error would not tell of the queue.
        let is_late =
            std::future::poll_fn(|_| call.check().err().map_or(Poll::Pending, Poll::Ready));
        tokio::select! {
            biased;
            stop = is_late => Err(self.pool.gave_up(stop)),
            Ok(loan) = &mut self.loan => Ok(loan),
            stop = call.stopped() => Err(self.pool.gave_up(stop)),
        }
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        let mut ledger = self.pool.ledger.lock();
        if ledger.withdraw(self.owner, self.number).is_some() {
            self.pool.serve(ledger);
        }
    }
}

impl Loan {
    pub(super) fn amount(&self) -> usize {
        self.amount
    }

    /// Gives back all that is over `amount`.
    pub fn shrink_to(&mut self, amount: usize) {
        let surplus = self.amount.saturating_sub(amount);
        if surplus == 0 {
            return;
        }
        self.amount = amount;
        let mut ledger = self.pool.ledger.lock();
        ledger.lent -= surplus;
        match ledger.held_by(self.owner) - surplus {
            0 => ledger.held.remove(&self.owner),
            rest => ledger.held.insert(self.owner, rest),
        };
        self.pool.serve(ledger);
    }
}

impl Drop for Loan {
    fn drop(&mut self) {
        self.shrink_to(0);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pool(size: usize) -> &'static Pool {
        Box::leak(Box::new(Pool::new("a place", size)))
    }

    fn lent(pool: &'static Pool, owner: u64, amount: usize) -> Loan {
        pool.request(Owner(owner), amount).ok().unwrap()
    }

    fn queued(pool: &'static Pool, owner: u64, amount: usize) -> Ticket {
        pool.request(Owner(owner), amount).err().unwrap()
    }

    #[test]
    fn one_owner_leaves_half_to_the_others() {
        let pool = pool(8);
        let requests: Vec<_> = (0..100).map(|_| pool.request(Owner(1), 1)).collect();
        assert_eq!(requests.iter().filter(|request| request.is_ok()).count(), 4);
        drop(lent(pool, 2, 4));
    }

    #[test]
    fn owners_take_turns_however_much_each_has_asked_for() {
        let pool = pool(1);
        let mut loan = lent(pool, 0, 1);
        let mut tickets = Vec::from([1, 1, 1, 2, 2, 3].map(|owner| queued(pool, owner, 1)));
        let mut order = Vec::new();
        while !tickets.is_empty() {
            drop(loan);
            let at = tickets.iter().position(|ticket| !ticket.loan.is_empty()).unwrap();
            loan = tickets.remove(at).loan.try_recv().unwrap();
            order.push(loan.owner.0);
        }
        assert_eq!(order, [1, 2, 3, 1, 2, 1]);
    }

    #[test]
    fn a_request_past_the_size_runs_alone_and_is_not_overtaken() {
        let pool = pool(10);
        let first = lent(pool, 1, 2);
        let (mut large, mut small) = (queued(pool, 2, 1000), queued(pool, 3, 2));
        drop(first);
        let mut large = large.loan.try_recv().unwrap();
        assert!(small.loan.is_empty());
        large.shrink_to(8);
        assert!(small.loan.try_recv().is_ok());
    }

    #[test]
    fn a_request_that_is_given_up_holds_nothing_back() {
        let pool = pool(10);
        let first = lent(pool, 1, 2);
        let (large, small) = (queued(pool, 2, 10), queued(pool, 3, 2));
        drop(large);
        assert!(!small.loan.is_empty());
        drop((first, small));
        let ledger = pool.ledger.lock();
        assert!(ledger.lent == 0 && ledger.held.is_empty() && ledger.waiting.is_empty());
    }

    #[test]
    fn the_deadline_gives_a_retryable_error_that_names_the_lack() {
        let pool = pool(1);
        let _held = lent(pool, 1, 1);
        let call = Call::default().within(Duration::from_millis(5));
        let error = pool.take_blocking(1, &call).err().unwrap();
        assert_eq!((error.code, error.retryable), (Code::Timeout, true));
        assert!(error.message.contains("a place"));
    }
}
