//! Dates as people and models type them.

use hookctl_wire::{Error, Result};
use jiff::{Span, Timestamp, ZonedDateTime, civil};

/// Which end of a day a date without a time stands for.
#[derive(Clone, Copy)]
pub enum Day {
    Start,
    End,
}

pub fn parse(typed: &str, day: Day) -> Result<Timestamp> {
    parse_at(typed, day, &ZonedDateTime::now()).ok_or_else(|| {
        Error::invalid(format!("{typed:?} is not a date"))
            .hint("Write 2026-06-01, 2026-06-01T12:00:00Z, 30d or \"2 weeks ago\".")
    })
}

fn parse_at(typed: &str, day: Day, now: &ZonedDateTime) -> Option<Timestamp> {
    let text = typed.trim().to_lowercase().replace('/', "-");
    let whole_day = |date: civil::Date| match day {
        Day::Start => date.at(0, 0, 0, 0),
        Day::End => date.at(23, 59, 59, 0),
    };
    // Git's own `--date=iso` puts a space before the offset.
    if let Ok(instant) = text.replace(" +", "+").replace(" -", "-").parse() {
        return Some(instant);
    }
    let local = match text.as_str() {
        "now" => return Some(now.timestamp()),
        "today" => whole_day(now.date()),
        "yesterday" => whole_day(now.date().yesterday().ok()?),
        _ => match (civil::Date::strptime("%Y-%m-%d", &text), text.parse()) {
            (Ok(date), _) if date.year() >= 1000 => whole_day(date),
            (_, Ok(time)) => time,
            _ => return Some(now.checked_sub(span(&text)?.abs()).ok()?.timestamp()),
        },
    };
    now.time_zone().to_timestamp(local).ok()
}

/// Git allows dots for spaces, as in `2.weeks.ago`; a dot before a digit is a decimal point.
fn span(text: &str) -> Option<Span> {
    let is_separator = |at: usize| !text[at + 1..].starts_with(|next: char| next.is_ascii_digit());
    text.char_indices()
        .map(|(at, c)| if c == '.' && is_separator(at) { ' ' } else { c })
        .collect::<String>()
        .parse()
        .ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_gives_its_instant() {
        let now = "2026-06-15T12:00:00Z"
            .parse::<Timestamp>()
            .unwrap()
            .to_zoned_datetime(jiff::tz::TimeZone::fixed(jiff::tz::offset(2)));
        let at = |typed, day| parse_at(typed, day, &now).map(|instant| instant.to_string());
        for typed in [
            "14d",
            "2.weeks",
            "2 Weeks Ago",
            "2.weeks.ago",
            "2026-06-01T14:00:00+02:00",
            "2026-06-01 14:00",
            "2026-06-01 12:00:00 +0000",
        ] {
            assert_eq!(at(typed, Day::Start).as_deref(), Some("2026-06-01T12:00:00Z"), "{typed}");
        }
        assert_eq!(at("2026/6/1", Day::Start).as_deref(), Some("2026-05-31T22:00:00Z"));
        assert_eq!(at("2026-06-01", Day::End).as_deref(), Some("2026-06-01T21:59:59Z"));
        for ambiguous in ["whenever", "", "01/02/2026", "01/02/03", "2026-13-01", "30"] {
            assert_eq!(at(ambiguous, Day::Start), None, "{ambiguous}");
        }
    }
}
