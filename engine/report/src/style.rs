//! The colours, and the words for each verdict.

use std::borrow::Cow;

use anstyle::{AnsiColor, Style};
use assay_record::{Totals, Verdict};

use crate::text;

pub const PLAIN: Style = Style::new();
pub const STRONG: Style = Style::new().bold();
pub const FAINT: Style = Style::new().dimmed();
pub const GOOD: Style = AnsiColor::Green.on_default();
pub const BAD: Style = AnsiColor::Red.on_default();
pub const CAUTION: Style = AnsiColor::Yellow.on_default();
pub const ADVICE: Style = AnsiColor::Cyan.on_default();

/// Any text, made safe to show, on one line and in a style.
pub fn paint(style: Style, text: &str) -> String {
    format!("{style}{}{style:#}", text::one_line(text))
}

pub fn strip(painted: &str) -> Cow<'_, str> {
    if painted.contains('\x1b') {
        anstream::adapter::strip_str(painted).to_string().into()
    } else {
        painted.into()
    }
}

pub fn of(verdict: Verdict) -> Style {
    match verdict {
        Verdict::Pass => GOOD,
        Verdict::Warning | Verdict::Skip => CAUTION,
        Verdict::Fail => BAD,
        Verdict::Error => AnsiColor::Magenta.on_default(),
        Verdict::Omit => FAINT,
    }
}

/// The verdict in a column of its own, with the space that follows it.
pub fn badge(verdict: Verdict) -> String {
    let word = if verdict == Verdict::Warning { "WARN".into() } else { verdict.as_str().to_uppercase() };
    paint(of(verdict).bold(), &format!("{word:<7}"))
}

/// `12 passed, 1 failed`, without the verdicts that nothing got.
pub fn counts(totals: &Totals) -> String {
    let parts = [
        (totals.pass, Verdict::Pass, "passed"),
        (totals.warning, Verdict::Warning, "with warnings"),
        (totals.fail, Verdict::Fail, "failed"),
        (totals.error, Verdict::Error, "in error"),
        (totals.skip, Verdict::Skip, "skipped"),
        (totals.omit, Verdict::Omit, "omitted"),
    ];
    let present = parts.into_iter().filter(|&(count, ..)| count > 0);
    let painted = present.map(|(count, verdict, word)| paint(of(verdict), &format!("{count} {word}")));
    painted.collect::<Vec<_>>().join(", ")
}
