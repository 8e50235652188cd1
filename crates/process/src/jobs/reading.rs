//! Pages, searches and waits on a command's log. Each sees only masked text, so that none of them
//! can be used to guess a secret.

use std::ops::{ControlFlow, Range};
use std::time::Duration;

use memchr::{memchr, memmem, memrchr};
use regex::bytes::Regex;
use tokio::task::block_in_place;
use toolbox_core::budget::{excerpt, text_size};
use toolbox_core::{Call, Code, Result, ToolError};
use toolbox_secrets::{MAX_SECRET_BYTES as MARGIN, Mask};

use crate::Command;
use crate::output::Stretch;

const SCAN_BYTES: usize = 1 << 20;
/// Room for the longest query, between two pieces of a line that is longer than a scan.
const OVERLAP_BYTES: usize = 8 << 10;
const MAX_LINE_BYTES: usize = 300;
/// A flood of output is searched in batches.
const WAIT_INTERVAL: Duration = Duration::from_millis(2);

pub struct Page {
    /// Its place in the log. It starts later than asked if it follows the log's lost middle.
    pub place: Range<usize>,
    pub text: String,
}

/// A line that a search found.
pub struct Found {
    /// Where it starts in the log.
    pub position: usize,
    pub text: String,
}

impl Command {
    /// The position after all that has been printed, lines that have not ended included.
    pub fn log_end(&self) -> usize {
        let mut transcript = self.transcript.lock();
        transcript.flush();
        transcript.log.end()
    }

    /// A sentence on what the log has lost at or after `from`.
    pub fn losses(&self, from: usize) -> Option<String> {
        let log = &self.transcript.lock().log;
        let failure = log.failure.as_ref().map(|error| format!("The log stops early: {error}."));
        let gap = log.gap().filter(|gap| from < gap.end);
        failure.or(gap.map(|gap| format!("The log was too long: its middle, {gap:?}, is gone.")))
    }

    /// A sentence for when the end of a line is not shown yet.
    pub fn held_back(&self) -> Option<String> {
        let transcript = self.transcript.lock();
        let is_held = transcript.open_lines().iter().any(|it| transcript.mask.unfinished(it) > 0);
        is_held.then(|| "The end of an open line is held back, as it could start a secret.".into())
    }

    /// The text at `from`, up to `until`, within `limit` bytes of JSON. Blocks.
    pub fn page(&self, from: usize, until: usize, limit: usize, mask: &Mask) -> Result<Page> {
        let mut most = limit.min(until.saturating_sub(from));
        loop {
            let Stretch { place, bytes, shown } = self.stretch(from, most)?;
            let text = mask.apply_within(&bytes, shown);
            let size = text_size(&text);
            // However small the budget is, paging moves on.
            if size <= limit || most <= 1 {
                return Ok(Page { place, text });
            }
            most = (place.len() * limit / size).clamp(1, most - 1);
        }
    }

    /// The last whole lines of `range` within `limit` bytes of JSON. Blocks.
    pub fn last_page(&self, range: Range<usize>, limit: usize, mask: &Mask) -> Result<Page> {
        let mut from = range.start.max(range.end.saturating_sub(limit));
        loop {
            if from > range.start {
                let Stretch { place, bytes, shown } = self.stretch(from - 1, MAX_LINE_BYTES)?;
                let line = memchr(b'\n', &bytes[shown]).map(|at| place.start + at + 1);
                from = line.filter(|&start| start < range.end).unwrap_or(from);
            }
            let page = self.page(from, range.end, limit, mask)?;
            if page.place.end >= range.end || page.place.is_empty() {
                return Ok(page);
            }
            from += range.end - page.place.end;
        }
    }

    /// Gives `visit` each line in `range` that matches, until it breaks. Blocks.
    pub fn search(
        &self,
        range: Range<usize>,
        pattern: &Regex,
        mask: &Mask,
        mut visit: impl FnMut(Found) -> ControlFlow<()>,
    ) -> Result<()> {
        let mut from = range.start;
        while from < range.end {
            let most = SCAN_BYTES.min(range.end - from);
            let Stretch { place, bytes, shown } = self.stretch(from, most)?;
            let mut at = shown.start;
            let mut is_line_cut = place.len() >= SCAN_BYTES && bytes[shown.end - 1] != b'\n';
            while at < shown.end
                && let Some(hit) = pattern.find_at(&bytes[..shown.end], at)
            {
                let start = memrchr(b'\n', &bytes[..hit.start()]).map_or(0, |end| end + 1);
                let end = memchr(b'\n', &bytes[hit.start()..]);
                let end = end.map_or(bytes.len(), |end| hit.start() + end);
                let line = start.max(shown.start)..end.min(shown.end);
                let text =
                    mask.apply_within(&bytes[start..end], line.start - start..line.end - start);
                let text = text.trim_end_matches('\r').as_bytes();
                if let Some(hit) = pattern.find(text) {
                    let position = place.start + line.start - shown.start;
                    let text = excerpt(text, hit.range(), MAX_LINE_BYTES);
                    if visit(Found { position, text }).is_break() {
                        return Ok(());
                    }
                    // An overlap could give the same match again.
                    is_line_cut &= end < shown.end;
                }
                at = end + 1;
            }
            let overlap = if is_line_cut { OVERLAP_BYTES } else { 0 };
            from = if place.is_empty() { range.end } else { place.end - overlap };
        }
        Ok(())
    }

    /// Waits for a `text` that ends after `from`, the command's end, or the call's deadline.
    /// Gives a position at or soon after the end of the text, if it came.
    pub async fn await_text(&self, text: &str, from: usize, call: &Call) -> Result<Option<usize>> {
        let mask = block_in_place(|| self.refresh_mask())?;
        let (mut changes, mut searched) = (self.changes(), from);
        loop {
            changes.mark_unchanged();
            let is_last = self.exit().is_some() || call.check().is_err();
            let look = || self.find_text(text, from, &mut searched, &mask);
            let found = block_in_place(look)?;
            if found.is_some() || is_last {
                return Ok(found);
            }
            tokio::select! {
                _ = changes.changed() => tokio::time::sleep(WAIT_INTERVAL).await,
                stop = call.stopped() => unless_timeout(stop)?,
            }
        }
    }

    /// Waits until the command ends, or the call's deadline.
    pub async fn await_end(&self, call: &Call) -> Result<()> {
        tokio::select! {
            () = self.ended() => Ok(()),
            stop = call.stopped() => unless_timeout(stop),
        }
    }

    /// Looks from `searched` on, and moves that to the end of the log.
    fn find_text(
        &self,
        text: &str,
        from: usize,
        searched: &mut usize,
        mask: &Mask,
    ) -> Result<Option<usize>> {
        let finder = memmem::Finder::new(text);
        let (end, open_lines) = {
            let transcript = self.transcript.lock();
            (transcript.log.end(), transcript.open_lines())
        };
        // The text may begin before the place that the last look reached.
        let reach = text.len().saturating_sub(1);
        let overlap = |at: usize| at.max(from).saturating_sub(reach);
        while *searched < end {
            let Stretch { place, bytes, shown } = self.stretch(overlap(*searched), SCAN_BYTES)?;
            for at in finder.find_iter(&bytes[shown.clone()]) {
                let hit = shown.start + at..shown.start + at + text.len();
                let around = hit.start.saturating_sub(MARGIN)..bytes.len().min(hit.end + MARGIN);
                let within = hit.start - around.start..hit.end - around.start;
                if mask.apply_within(&bytes[around], within) == text {
                    return Ok(Some(place.start + at + text.len()));
                }
            }
            // Without a step past the overlap, the edge of the lost middle would hold this up.
            *searched = if place.end > *searched { place.end } else { *searched + reach.max(1) };
        }
        let Stretch { bytes, shown, .. } =
            self.stretch(overlap(end), end - overlap(end).min(end))?;
        let is_in_open_line = open_lines.iter().filter(|line| !line.is_empty()).any(|line| {
            let joined = [&bytes[..shown.end], line].concat();
            mask.apply_within(&joined, shown.start..joined.len()).contains(text)
        });
        Ok(is_in_open_line.then(|| self.log_end()))
    }

    fn stretch(&self, from: usize, most: usize) -> Result<Stretch> {
        self.transcript.lock().log.read(from, most).map_err(|error| ToolError::io("the log", error))
    }
}

fn unless_timeout(stop: ToolError) -> Result<()> {
    if stop.code == Code::Timeout { Ok(()) } else { Err(stop) }
}
