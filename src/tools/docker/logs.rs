//! The end of a container's output, in flat memory.

use std::collections::VecDeque;

use http_body_util::BodyExt;
use hyper::Method;
use serde_json::Value;
use toolbox_core::budget::clip;
use toolbox_core::{Budget, Fields, NextCursor, Result, TersePaging};
use toolbox_process::output::EscapeFilter;
use toolbox_secrets::{MAX_SECRET_BYTES, Mask, Secrets};

use super::engine::Docker;
use super::frames::{DAEMON, Frames};

/// Carriage returns take room that the result gets back, and the mask looks behind the cut.
const SLACK_BYTES: usize = 64 << 10;
const MAX_MESSAGE_BYTES: usize = 1_000;

/// The last `tail` lines. A failure after the first of them is only a note.
pub async fn read(
    docker: &Docker,
    id: &str,
    tail: u32,
    budget: Budget,
) -> Result<(String, TersePaging<NextCursor>)> {
    let config = &docker.inspect(id).await?["Config"];
    let mask = mask_of(config)?;
    let end = format!("logs?stdout=true&stderr=true&tail={tail}");
    let response = docker.about(id, Method::GET, &end).await?;
    // Before API 1.42, the type says "raw" whether or not there are frames.
    let kind = response.headers().get("content-type");
    let has_frames = kind.is_some_and(|kind| kind == "application/vnd.docker.multiplexed-stream")
        || !config.flag("Tty");
    let capacity = budget.left().saturating_add(SLACK_BYTES);
    let (mut end, mut message) = (VecDeque::<u8>::new(), Vec::new());
    let (mut frames, mut filter) = (Frames::default(), EscapeFilter::default());
    let (mut has_dropped, mut is_broken) = (false, false);
    let mut body = response.into_body();
    while !is_broken && let Some(chunk) = body.frame().await {
        is_broken = chunk.is_err();
        let Ok(Ok(bytes)) = chunk.map(|chunk| chunk.into_data()) else { continue };
        let mut take = |stream, bytes: &[u8]| match stream {
            DAEMON => message.extend(bytes.iter().take(MAX_MESSAGE_BYTES - message.len())),
            _ => filter.feed(bytes, |text| end.extend(text)),
        };
        if has_frames {
            is_broken = !frames.feed(&bytes, take);
        } else {
            take(1, &bytes);
        }
        has_dropped |= end.drain(..end.len().saturating_sub(capacity)).len() > 0;
    }
    is_broken |= !frames.is_between_frames();
    if is_broken && end.is_empty() && message.is_empty() {
        return Err(docker.unreadable("broken logs"));
    }
    let shown = if has_dropped { MAX_SECRET_BYTES } else { 0 }..end.len();
    let text = mask.apply_within(end.make_contiguous(), shown);
    // A TTY puts a carriage return before each line feed.
    let lines: Vec<_> = text.split('\n').map(|line| line.trim_end_matches('\r')).collect();
    let text = lines.join("\n");
    let kept = last_lines(&text, budget);
    let loss = match String::from_utf8_lossy(&message).trim() {
        "" => is_broken.then(|| "The logs broke off here.".to_owned()),
        message => Some(format!("The logs end early. Docker says: {}", clip(message, 500))),
    };
    let is_cut = has_dropped || kept.len() < text.len();
    let also_cut = (is_cut && loss.is_some()).then_some("The start is left out.");
    let paging = TersePaging::default().cut_if(is_cut).noting(also_cut).losing(loss);
    Ok((kept.to_owned(), paging.noting(mask.note([kept]))))
}

/// Programs often log their settings as they start.
fn mask_of(config: &Value) -> Result<Mask> {
    let mut secrets = Secrets::default();
    let variables = config.items("Env").iter().filter_map(|it| it.as_str()?.split_once('='));
    variables.for_each(|(name, value)| secrets.add(name, value));
    secrets.mask()
}

/// Whole lines, unless the last one alone is over the budget.
fn last_lines(text: &str, mut budget: Budget) -> &str {
    let end = budget.take_end(text);
    let dropped = &text[..text.len() - end.len()];
    let starts_a_line = dropped.is_empty() || dropped.ends_with('\n');
    match end.split_once('\n') {
        Some((_, lines)) if !starts_a_line && !lines.is_empty() => lines,
        _ => end,
    }
}
